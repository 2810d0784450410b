//! async-tungstenite, on a bare stream and on a connection that axum upgrades.

use std::net::SocketAddr;

use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::handshake::server::create_response_with_body;
use async_tungstenite::tungstenite::protocol::Role;
use axum::body::Body;
use axum::extract::Request;
use axum::{Router, routing::get};
use futures::{AsyncRead, AsyncWrite, StreamExt};
use wakep::hyper::Io;
use wakep::net::TcpStream;

use crate::support::{listen, payload, run, start};

async fn echo(mut socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>) {
    while let Some(Ok(message)) = socket.next().await {
        if !message.is_close() {
            socket.send(message).await.unwrap();
        }
    }
}

pub async fn assert_echoes(address: SocketAddr) {
    let stream = TcpStream::connect(address).await.unwrap();
    let connecting = async_tungstenite::client_async(format!("ws://{address}/"), stream);
    let mut socket = connecting.await.unwrap().0;
    for message in [Message::text("hello"), Message::binary(payload())] {
        socket.send(message.clone()).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap() == message);
    }
    socket.close(None).await.unwrap();
    assert!(socket.next().await.unwrap().unwrap().is_close());
}

#[test]
fn messages_echo_on_a_bare_stream() {
    run(async {
        let (listener, address) = listen().await;
        wakep::spawn(async move {
            let stream = listener.accept().await.unwrap().0;
            echo(async_tungstenite::accept_async(stream).await.unwrap()).await;
        });
        assert_echoes(address).await;
    });
}

#[test]
fn messages_echo_after_an_upgrade_in_an_axum_handler() {
    run(async {
        let upgrade = async |request: Request| {
            let response = create_response_with_body(&request, Body::empty).unwrap();
            wakep::spawn(async {
                let stream = Io::new(hyper::upgrade::on(request).await.unwrap());
                echo(WebSocketStream::from_raw_socket(stream, Role::Server, None).await).await;
            });
            response
        };
        assert_echoes(start(Router::new().route("/", get(upgrade))).await).await;
    });
}
