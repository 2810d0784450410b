//! An HTTP/1.1 server on hyper:
//! `cargo run --release -p wakep-examples --features hyper --bin http-server [ADDRESS]`
//!
//! Try it with `curl http://127.0.0.1:8080/`.

use std::convert::Infallible;
use std::{env, io};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use wakep::hyper::Timer;
use wakep::net::TcpListener;

async fn hello(_: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    Ok(Response::new(Full::from("Hello, world!\n")))
}

#[wakep::main]
async fn main() -> io::Result<()> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:8080".into());
    let listener = TcpListener::bind(address).await?;
    println!("listening on http://{}", listener.local_addr()?);

    // With a timer, hyper closes a connection that is slow to send its headers.
    let mut builder = http1::Builder::new();
    builder.timer(Timer);
    loop {
        let (stream, peer) = wakep_examples::accept(&listener).await;
        let connection = builder.serve_connection(stream, service_fn(hello));
        wakep::spawn(async move {
            match connection.await {
                Err(error) if error.is_parse() => eprintln!("{peer}: {error}"),
                // The other errors are clients that went away or fell silent.
                _ => {}
            }
        });
    }
}
