//! Who is at the other end of a Unix stream.

use std::io;
use std::os::fd::BorrowedFd;

/// The effective identity of a peer, as of when it connected or listened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UCred {
    uid: u32,
    gid: u32,
    pid: Option<i32>,
}

impl UCred {
    /// Its user.
    pub fn uid(&self) -> u32 {
        self.uid
    }

    /// Its group.
    pub fn gid(&self) -> u32 {
        self.gid
    }

    /// Its process, on Linux, if that is visible from this one's namespace.
    pub fn pid(&self) -> Option<i32> {
        self.pid
    }

    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub(super) fn of_peer(socket: BorrowedFd<'_>) -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        // Not rustix's call, whose type for the result cannot hold the pid 0 of another namespace.
        let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
        let mut length = size_of_val(&peer) as libc::socklen_t;
        let (level, option, value) = (libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast());
        // SAFETY: `value` points at `length` bytes of the type that this option has.
        match unsafe { libc::getsockopt(socket.as_raw_fd(), level, option, value, &mut length) } {
            0 => {
                Ok(Self { uid: peer.uid, gid: peer.gid, pid: (peer.pid != 0).then_some(peer.pid) })
            }
            _ => Err(io::Error::last_os_error()),
        }
    }

    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    pub(super) fn of_peer(socket: BorrowedFd<'_>) -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        let (mut uid, mut gid) = (0, 0);
        // SAFETY: both pointers are to live integers.
        match unsafe { libc::getpeereid(socket.as_raw_fd(), &mut uid, &mut gid) } {
            0 => Ok(Self { uid, gid, pid: None }),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
