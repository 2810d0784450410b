//! Tokio's I/O traits on wakep's streams, with the `tokio-io` feature.

use std::convert::identity;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::ReadBuf;

use crate::io::{AsyncRead, AsyncWrite};
use crate::net::{self, tcp};
use crate::write_traits::forward_writes;
use crate::{fs, process};

/// For types that read into uninitialised memory.
macro_rules! socket_readers {
    ($($reader:ty),*) => {$(
        impl tokio::io::AsyncRead for $reader {
            #[inline]
            fn poll_read(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &mut ReadBuf<'_>,
            ) -> Poll<io::Result<()>> {
                // SAFETY: the stream only stores bytes from the kernel, so it uninitialises none.
                let read = ready!(self.poll_read_uninit(cx, unsafe { buf.unfilled_mut() }))?;
                // SAFETY: `poll_read_uninit` has initialised that many bytes.
                unsafe { buf.assume_init(read) };
                buf.advance(read);
                Poll::Ready(Ok(()))
            }
        }
    )*};
}

macro_rules! readers {
    ($($reader:ty),*) => {$(
        impl tokio::io::AsyncRead for $reader {
            fn poll_read(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &mut ReadBuf<'_>,
            ) -> Poll<io::Result<()>> {
                let room = buf.initialize_unfilled_to(buf.remaining().min(MAX_ZEROED));
                AsyncRead::poll_read(self, cx, room).map_ok(|read| buf.advance(read))
            }
        }
    )*};
}

macro_rules! writers {
    (vectored: $vectored:literal; $($writer:ty),*) => {$(
        impl tokio::io::AsyncWrite for $writer {
            forward_writes!(AsyncWrite::poll_close as poll_shutdown, identity);

            fn is_write_vectored(&self) -> bool {
                $vectored
            }
        }
    )*};
}

/// The most that is zeroed for one read, however much room a caller offers: what a pipe holds.
const MAX_ZEROED: usize = 64 * 1024;

socket_readers!(net::TcpStream, tcp::ReadHalf<'_>, tcp::OwnedReadHalf);
writers!(vectored: true; net::TcpStream, tcp::WriteHalf<'_>, tcp::OwnedWriteHalf);
readers!(crate::io::Stdin, fs::File, process::ChildStdout, process::ChildStderr);
writers!(vectored: false; crate::io::Stdout, crate::io::Stderr, process::ChildStdin);
writers!(vectored: true; fs::File);
readers!(crate::io::DuplexStream);
writers!(vectored: false; crate::io::DuplexStream);

#[cfg(unix)]
const _: () = {
    use net::unix::{self, pipe};

    socket_readers!(net::UnixStream, unix::ReadHalf<'_>, unix::OwnedReadHalf);
    writers!(vectored: true; net::UnixStream, unix::WriteHalf<'_>, unix::OwnedWriteHalf);
    readers!(pipe::Receiver);
    writers!(vectored: true; pipe::Sender);
};
