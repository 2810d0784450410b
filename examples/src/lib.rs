//! What the example servers share.

#[cfg(doctest)]
mod manual;

use std::net::SocketAddr;
use std::time::Duration;

use wakep::net::{TcpListener, TcpStream};

/// Waits for a connection. Running out of descriptors should not end a server, nor make it spin,
/// so after an error this pauses and tries again.
pub async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => eprintln!("cannot accept a connection: {error}"),
        }
        wakep::time::sleep(Duration::from_millis(100)).await;
    }
}
