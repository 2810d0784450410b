//! The halves of a [`TcpStream`](super::TcpStream).

pub(super) mod listener;
pub(super) mod socket;
pub(super) mod stream;

super::split::halves_of!(stream::TcpStream);
