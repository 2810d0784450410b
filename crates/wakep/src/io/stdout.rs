//! Standard output and standard error.

use std::io::{self, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::AsyncWrite;
use super::methods::descriptor_traits;
use crate::pool::poll_in_place;

macro_rules! output {
    ($(#[$doc:meta])* $function:ident -> $name:ident) => {
        $(#[$doc])*
        ///
        /// Writes are made in place, as with [`block_in_place`](crate::block_in_place): they keep
        /// their order with the standard macros, and one that blocks holds up only its own task.
        pub fn $function() -> $name {
            $name(io::$function())
        }

        #[doc = concat!("The handle that [`", stringify!($function), "`] returns.")]
        #[derive(Debug)]
        pub struct $name(io::$name);

        impl AsyncWrite for $name {
            #[inline]
            fn poll_write(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &[u8],
            ) -> Poll<io::Result<usize>> {
                poll_in_place(cx, || (&self.0).write(buf))
            }

            #[inline]
            fn poll_write_vectored(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                bufs: &[IoSlice<'_>],
            ) -> Poll<io::Result<usize>> {
                poll_in_place(cx, || (&self.0).write_vectored(bufs))
            }

            #[inline]
            fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                poll_in_place(cx, || (&self.0).flush())
            }

            #[inline]
            fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                self.poll_flush(cx)
            }
        }

        descriptor_traits!($name, this => this.0);
    };
}

output! {
    /// Returns a handle to the process's standard output, which is buffered by line.
    stdout -> Stdout
}

output! {
    /// Returns a handle to the process's standard error, which is not buffered.
    stderr -> Stderr
}
