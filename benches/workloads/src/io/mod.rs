//! Files, UDP, Unix sockets, and TCP beyond echo. Both ends of each socket share the runtime.

mod exchange;
mod files;
mod peers;
mod sampled;
mod tcp;

use std::io;
use std::net::SocketAddr;
use std::path::Path;

use wakep_benches_harness::Suite;

use crate::runtime::Runtime;

const GROUP: &str = "io";

/// The future of an I/O operation.
pub trait Operation<T>: Future<Output = io::Result<T>> + Send {}

impl<T, F: Future<Output = io::Result<T>> + Send> Operation<T> for F {}

/// A runtime with files, UDP and Unix sockets.
pub trait Io: Runtime {
    /// A UDP socket.
    type Udp: Send + Sync + 'static;
    /// A Unix stream.
    type Unix: Send + 'static;
    /// An open file.
    type File: Send + 'static;

    /// Adopts a non-blocking socket.
    fn udp(socket: std::net::UdpSocket) -> io::Result<Self::Udp>;
    /// Sends a datagram.
    fn send_to(socket: &Self::Udp, bytes: &[u8], to: SocketAddr) -> impl Operation<usize>;
    /// Receives a datagram.
    fn recv_from(socket: &Self::Udp, buffer: &mut [u8]) -> impl Operation<(usize, SocketAddr)>;

    /// Makes two connected streams.
    fn unix_pair() -> io::Result<(Self::Unix, Self::Unix)>;
    /// Reads some bytes, or none at the end of the stream.
    fn unix_read(stream: &mut Self::Unix, buffer: &mut [u8]) -> impl Operation<usize>;
    /// Writes all of `bytes`.
    fn unix_write_all(stream: &mut Self::Unix, bytes: &[u8]) -> impl Operation<()>;

    /// Reads a whole file.
    fn read_file(path: &Path) -> impl Operation<Vec<u8>>;
    /// Opens a file for reading.
    fn open(path: &Path) -> impl Operation<Self::File>;
    /// Reads some bytes, or none at the end of the file.
    fn file_read(file: &mut Self::File, buffer: &mut [u8]) -> impl Operation<usize>;
}

/// Implements [`Io`] for a runtime whose crate has Tokio's names. The caller imports the crate's
/// `AsyncReadExt` and `AsyncWriteExt`.
#[macro_export]
macro_rules! io_with_tokio_names {
    ($runtime:ty, $krate:ident, $unix_stream:ty) => {
        const _: () = {
            use std::io::Result;
            use std::net::SocketAddr;
            use std::path::Path;

            use $crate::io::{Io, Operation};

            impl Io for $runtime {
                type Udp = $krate::net::UdpSocket;
                type Unix = $unix_stream;
                type File = $krate::fs::File;

                fn udp(socket: std::net::UdpSocket) -> Result<Self::Udp> {
                    socket.try_into()
                }

                fn send_to(
                    socket: &Self::Udp,
                    bytes: &[u8],
                    to: SocketAddr,
                ) -> impl Operation<usize> {
                    socket.send_to(bytes, to)
                }

                fn recv_from(
                    socket: &Self::Udp,
                    buffer: &mut [u8],
                ) -> impl Operation<(usize, SocketAddr)> {
                    socket.recv_from(buffer)
                }

                fn unix_pair() -> Result<(Self::Unix, Self::Unix)> {
                    Self::Unix::pair()
                }

                async fn unix_read(stream: &mut Self::Unix, buffer: &mut [u8]) -> Result<usize> {
                    stream.read(buffer).await
                }

                async fn unix_write_all(stream: &mut Self::Unix, bytes: &[u8]) -> Result<()> {
                    stream.write_all(bytes).await
                }

                fn read_file(path: &Path) -> impl Operation<Vec<u8>> {
                    $krate::fs::read(path)
                }

                fn open(path: &Path) -> impl Operation<Self::File> {
                    Self::File::open(path)
                }

                async fn file_read(file: &mut Self::File, buffer: &mut [u8]) -> Result<usize> {
                    file.read(buffer).await
                }
            }
        };
    };
}

/// Enters `R` in the group.
pub fn enter<R: Io>(suite: &mut Suite) {
    files::enter::<R>(suite);
    exchange::enter::<R>(suite);
    tcp::enter::<R>(suite);
}
