//! A Unix connection.

use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::{self, MaybeUninit};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::path::Path;
use std::task::{Context, Poll};

use super::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, SocketAddr, UCred, WriteHalf};
use crate::io::Interest;
use crate::locate::Source;
use crate::net::stream::{Received, Stream, room, stream_api};

/// A Unix stream socket. It reads, writes and splits like a [`TcpStream`](crate::net::TcpStream).
///
/// ```
/// use wakep::io::{AsyncReadExt, AsyncWriteExt};
///
/// # wakep::block_on(async {
/// let (mut near, mut far) = wakep::net::UnixStream::pair()?;
/// near.write_all(b"hello").await?;
/// assert_eq!(far.read(&mut [0; 16]).await?, 5);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub struct UnixStream {
    source: Source<mio::net::UnixStream>,
}

/// Urgent data is watched for because a read stops short at it.
const INTEREST: Interest = Interest::READABLE.add(Interest::WRITABLE).add(Interest::PRIORITY);

stream_api!(UnixStream, std::os::unix::net::UnixStream, SocketAddr, INTEREST);

impl UnixStream {
    /// Connects to the listener at `path`. On Linux, a leading zero byte makes it an abstract name.
    ///
    /// # Errors
    ///
    /// Among others, `WouldBlock` on Linux if the listener's backlog is full.
    pub async fn connect(path: impl AsRef<Path>) -> io::Result<Self> {
        let address = super::address(path.as_ref())?;
        Self::connect_addr(&address).await
    }

    /// Connects to the listener at `address`. See [`connect`](Self::connect).
    pub async fn connect_addr(address: &SocketAddr) -> io::Result<Self> {
        // A local connection is made or refused at once.
        std::future::poll_fn(wakep_context::budget::poll_spend).await;
        Self::from_mio(mio::net::UnixStream::connect_addr(address)?)
    }

    /// Makes two streams that are connected to each other.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = mio::net::UnixStream::pair()?;
        Ok((Self::from_mio(one)?, Self::from_mio(other)?))
    }

    /// The identity of the process at the other end.
    pub fn peer_cred(&self) -> io::Result<UCred> {
        UCred::of_peer(self.as_fd())
    }
}

/// Reads into `count` buffers that hold `room` bytes.
///
/// A read stops short where the peer attached descriptors or credentials. Only `recvmsg` tells
/// that apart from a drained socket.
///
/// # Safety
///
/// `buffers` points at `count` descriptions of writable memory.
#[inline]
unsafe fn receive(
    socket: &mio::net::UnixStream,
    buffers: *mut libc::iovec,
    count: usize,
    room: usize,
) -> Received {
    // SAFETY: all zeros is a message with no address, buffers or control data.
    let mut message: libc::msghdr = unsafe { mem::zeroed() };
    (message.msg_iov, message.msg_iovlen) = (buffers, count as _);
    // SAFETY: the caller's promise.
    let received = unsafe { libc::recvmsg(socket.as_raw_fd(), &mut message, 0) };
    let received = usize::try_from(received).map_err(|_| io::Error::last_os_error())?;
    Ok((received, received < room && message.msg_flags & libc::MSG_CTRUNC == 0))
}

impl Stream for UnixStream {
    type Socket = mio::net::UnixStream;

    #[inline]
    fn source(&self) -> &Source<Self::Socket> {
        &self.source
    }

    #[inline]
    fn receive(socket: &Self::Socket, buf: &mut [MaybeUninit<u8>]) -> Received {
        let mut buffer = libc::iovec { iov_base: buf.as_mut_ptr().cast(), iov_len: buf.len() };
        // SAFETY: `buffer` describes `buf`.
        unsafe { receive(socket, &mut buffer, 1, buf.len()) }
    }

    fn receive_vectored(socket: &Self::Socket, bufs: &mut [IoSliceMut<'_>]) -> Received {
        let room = room(bufs);
        // SAFETY: on Unix, `IoSliceMut` is guaranteed to have the layout of `iovec`.
        unsafe { receive(socket, bufs.as_mut_ptr().cast(), bufs.len(), room) }
    }

    #[inline]
    fn send(mut socket: &Self::Socket, buf: &[u8]) -> io::Result<usize> {
        socket.write(buf)
    }

    #[inline]
    fn send_vectored(mut socket: &Self::Socket, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
        socket.write_vectored(bufs)
    }

    fn shut(socket: &Self::Socket, how: Shutdown) -> io::Result<()> {
        socket.shutdown(how)
    }
}
