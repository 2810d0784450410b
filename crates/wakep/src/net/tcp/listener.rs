//! Accepting TCP connections.

use std::net::SocketAddr;
use std::{future, io};

use crate::io::Interest;
use crate::io::methods::forward;
use crate::locate::Source;
use crate::net::listener::{BACKLOG, listener_api};
use crate::net::{TcpSocket, TcpStream, ToSocketAddrs};

/// A TCP socket that accepts connections. [`TcpSocket`] sets options before it listens.
///
/// ```no_run
/// # async fn run() -> std::io::Result<()> {
/// let listener = wakep::net::TcpListener::bind("127.0.0.1:8080").await?;
/// loop {
///     match listener.accept().await {
///         Ok((stream, _peer)) => {
///             wakep::spawn(async move { wakep::io::copy(&stream, &mut &stream).await });
///         }
///         // Such as the descriptor limit, which passes.
///         Err(_) => wakep::time::sleep(std::time::Duration::from_millis(100)).await,
///     }
/// }
/// # }
/// ```
pub struct TcpListener {
    source: Source<mio::net::TcpListener>,
}

listener_api!(TcpListener, std::net::TcpListener, TcpStream, SocketAddr);

impl TcpListener {
    /// Listens on the first of the addresses that can be bound, with the longest backlog that the
    /// OS allows. Port 0 asks for a free port. On Unix it sets `SO_REUSEADDR`.
    ///
    /// # Errors
    ///
    /// That of the last address, if none can be bound.
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        addr.target().try_each(|address| future::ready(Self::bind_one(address))).await
    }

    fn bind_one(address: SocketAddr) -> io::Result<Self> {
        let socket = TcpSocket::for_address(address)?;
        // On Windows the option would let another process take the port over.
        if cfg!(unix) {
            socket.set_reuseaddr(true)?;
        }
        socket.bind(address)?;
        socket.listen(BACKLOG.cast_unsigned())
    }

    forward! { this => this.source.get_ref();
        /// The time to live of outgoing packets (`IP_TTL`).
        fn ttl() -> u32;
        /// Sets the time to live of outgoing packets (`IP_TTL`).
        fn set_ttl(ttl: u32) -> ();
    }
}
