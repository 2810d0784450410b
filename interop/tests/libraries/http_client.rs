//! hyper's clients.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use axum::body::Body;
use futures::{AsyncReadExt, AsyncWriteExt};
use hyper::client::conn::http2;
use wakep::hyper::{Connector, Executor, Timer, client_builder};

use crate::support::{app, client, connected_pair, listen, run, start, text_of, uri};

#[test]
fn the_pool_closes_an_idle_connection() {
    run(async {
        let (listener, address) = listen().await;
        let client = client_builder()
            .pool_idle_timeout(Duration::from_millis(100))
            .build::<_, Body>(Connector::new());
        let response = wakep::spawn(client.get(uri(address, "/")));
        let mut stream = listener.accept().await.unwrap().0;
        assert_ne!(stream.read(&mut [0]).await.unwrap(), 0);

        let start = Instant::now();
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi").await.unwrap();
        assert_eq!(text_of(response.await.unwrap().unwrap()).await, "hi");
        stream.read_to_end(&mut Vec::new()).await.unwrap();
        assert!(start.elapsed() >= Duration::from_millis(100), "it was never pooled");
    });
}

#[test]
fn a_host_name_is_looked_up() {
    run(async {
        let uri = format!("http://localhost:{}/", start(app()).await.port()).parse().unwrap();
        assert_eq!(text_of(client(false).get(uri).await.unwrap()).await, "HTTP/1.1");
    });
}

#[test]
fn https_is_refused_rather_than_sent_in_the_clear() {
    run(async {
        let uri = format!("https://{}/", start(app()).await).parse().unwrap();
        let error = client(false).get(uri).await.unwrap_err();
        let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(cause.kind(), ErrorKind::InvalidInput);
        assert!(cause.to_string().contains("TLS connector"), "{cause}");
    });
}

#[test]
fn http2_keep_alive_notices_a_silent_peer() {
    run(async {
        let (stream, mut silent) = connected_pair().await;
        let start = Instant::now();
        // Without `while_idle`, hyper can miss that a request has begun, and never ping.
        let (_sender, _connection) = http2::Builder::new(Executor)
            .timer(Timer)
            .keep_alive_while_idle(true)
            .keep_alive_interval(Duration::from_millis(10))
            .keep_alive_timeout(Duration::from_millis(10))
            .handshake::<_, Body>(stream)
            .await
            .unwrap();
        silent.read_to_end(&mut Vec::new()).await.expect("the client hangs up");
        assert!(start.elapsed() >= Duration::from_millis(20));
    });
}
