//! What UDP and Unix datagram sockets have in common.

/// One operation of the mio socket as a future, a poll and a single try.
macro_rules! operation {
    (
        $(#[$doc:meta])* $interest:ident $poll_with:ident:
        $name:ident, $poll:ident, $try:ident($buf:ty) -> $output:ty
    ) => {
        $(#[$doc])*
        ///
        /// # Cancel safety
        ///
        /// A future that is dropped before it finishes has sent or taken nothing.
        #[inline]
        pub async fn $name(&self, buf: $buf) -> io::Result<$output> {
            self.source.async_io(Interest::$interest, |socket| socket.$name(buf)).await
        }

        #[doc = concat!("Polls [`", stringify!($name), "`](Self::", stringify!($name), ").")]
        /// Of all the `poll_` calls for this direction, only the last one's waker is woken.
        #[inline]
        pub fn $poll(&self, cx: &mut Context<'_>, buf: $buf) -> Poll<io::Result<$output>> {
            self.source.$poll_with(cx, |socket| socket.$name(buf))
        }

        #[doc = concat!("Like [`", stringify!($name), "`](Self::", stringify!($name), "),")]
        /// but returns `WouldBlock` instead of waiting.
        #[inline]
        pub fn $try(&self, buf: $buf) -> io::Result<$output> {
            self.source.try_io(Interest::$interest, |socket| socket.$name(buf))
        }
    };
}

macro_rules! datagram_api {
    ($name:ident, $std:ty, $address:ty) => {
        $crate::net::conversions::socket_conversions!(
            $name,
            $std,
            Interest::READABLE | Interest::WRITABLE
        );

        impl $name {
            $crate::io::methods::readiness_methods!();
            $crate::io::methods::direction_methods!(
                READABLE,
                readable,
                poll_recv_ready,
                poll_read_ready
            );
            $crate::io::methods::direction_methods!(
                WRITABLE,
                writable,
                poll_send_ready,
                poll_write_ready
            );

            $crate::net::datagram::operation! {
                /// Sends a datagram to the connected peer.
                WRITABLE poll_write_with: send, poll_send, try_send(&[u8]) -> usize
            }
            $crate::net::datagram::operation! {
                /// Receives a datagram. What does not fit in `buf` is discarded.
                READABLE poll_read_with: recv, poll_recv, try_recv(&mut [u8]) -> usize
            }
            $crate::net::datagram::operation! {
                /// Receives a datagram and its sender. What does not fit in `buf` is discarded.
                READABLE poll_read_with:
                recv_from, poll_recv_from, try_recv_from(&mut [u8]) -> (usize, $address)
            }

            $crate::io::methods::forward! { this => this.source.get_ref();
                /// The address that this socket is bound to.
                fn local_addr() -> $address;
                /// The address that this socket is connected to.
                fn peer_addr() -> $address;
            }
        }
    };
}

pub(super) use {datagram_api, operation};
