//! TCP, UDP and Unix sockets, and name lookup.
//!
//! An operation is tried at once. A socket joins a runtime when one first has to wait: the current
//! runtime, or else the default. Once that runtime has shut down, the socket returns errors.
//!
//! Any number of tasks may wait in a socket's `async` methods. The `poll_` methods, and so
//! `AsyncRead` and `AsyncWrite`, serve one reading and one writing task at a time.
//!
//! ```
//! use wakep::io::{AsyncReadExt, AsyncWriteExt};
//! use wakep::net::{TcpListener, TcpStream};
//!
//! # wakep::block_on(async {
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! let mut client = TcpStream::connect(listener.local_addr()?).await?;
//! let (mut server, _peer) = listener.accept().await?;
//!
//! client.write_all(b"ping").await?;
//! let mut message = [0; 4];
//! server.read_exact(&mut message).await?;
//! assert_eq!(&message, b"ping");
//! # std::io::Result::Ok(()) }).unwrap();
//! ```

mod conversions;
mod datagram;
mod listener;
mod lookup;
pub(crate) mod split;
pub(crate) mod stream;
pub mod tcp;
mod udp;
#[cfg(unix)]
pub mod unix;

#[cfg(feature = "hyper")]
pub(crate) use lookup::no_address;
pub use lookup::{ToSocketAddrs, lookup_host};
pub use tcp::listener::TcpListener;
pub use tcp::socket::TcpSocket;
pub use tcp::stream::TcpStream;
pub use udp::UdpSocket;
#[cfg(unix)]
pub use unix::{datagram::UnixDatagram, listener::UnixListener, stream::UnixStream};
