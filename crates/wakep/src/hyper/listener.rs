//! Where a server's connections come from.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use crate::net::{TcpListener, TcpStream};

/// The first pause after a failed accept: short, as a descriptor may be freed at any moment.
const FIRST_PAUSE: Duration = Duration::from_millis(5);

/// The longest pause, which bounds both the delay after recovery and the rate of log lines.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// A source of connections for [`serve`](super::serve) and [`serve_with`](super::serve_with).
pub trait Listener: Send + 'static {
    /// A connection.
    type Stream: Send + 'static;
    /// A peer's address.
    type Addr: Send;

    /// Waits for a connection.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidInput`], which is what the OS says of a socket that is not listening,
    /// ends the server. After any other error it tries again.
    fn accept(&mut self) -> impl Future<Output = io::Result<(Self::Stream, Self::Addr)>> + Send;
}

/// Sets `TCP_NODELAY` on each connection: hyper does its own buffering.
impl Listener for TcpListener {
    type Stream = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = TcpListener::accept(self).await?;
        // It fails only if the peer has already gone, which the first read will report.
        let _ = stream.set_nodelay(true);
        Ok((stream, peer))
    }
}

#[cfg(unix)]
impl Listener for crate::net::UnixListener {
    type Stream = crate::net::UnixStream;
    type Addr = std::os::unix::net::SocketAddr;

    async fn accept(&mut self) -> io::Result<(Self::Stream, Self::Addr)> {
        Self::accept(self).await
    }
}

/// Accepts one connection, outlasting every error but that of a socket which is not listening.
pub(super) async fn accept_with_back_off<L: Listener>(
    listener: &mut L,
) -> io::Result<(L::Stream, L::Addr)> {
    let mut pause = FIRST_PAUSE;
    loop {
        let error = match listener.accept().await {
            Ok(accepted) => return Ok(accepted),
            Err(error) => error,
        };
        match error.kind() {
            ErrorKind::InvalidInput => return Err(error),
            // One peer gave up while it was queued; the next may be waiting.
            ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset => crate::yield_now().await,
            _ => {
                tracing::error!("cannot accept a connection, trying again in {pause:?}: {error}");
                crate::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
    }
}
