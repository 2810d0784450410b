//! File calls that fail rather than wait for a disk.
//!
//! Those that older C libraries lack are made by number.

use std::ffi::{CString, c_int, c_long};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, mem};

use crate::{check, descriptor};

/// Opens `path` with `flags` and `O_CLOEXEC`, if the kernel has every component of it cached.
pub fn open_cached(path: &Path, flags: c_int) -> io::Result<File> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: it holds only integers.
    let mut how: libc::open_how = unsafe { mem::zeroed() };
    (how.flags, how.resolve) = ((flags | libc::O_CLOEXEC) as u64, libc::RESOLVE_CACHED);
    let (path, size) = (path.as_ptr(), size_of_val(&how));
    // SAFETY: `path` ends in a NUL, `how` has `size` bytes, and the call returns a new descriptor.
    let opened = unsafe {
        let fd = libc::syscall(libc::SYS_openat2, libc::AT_FDCWD, path, &raw const how, size);
        descriptor::adopt(fd as c_int)
    };
    opened.map(File::from)
}

/// Reads what is cached at the file's position, and moves that on.
///
/// # Errors
///
/// `WouldBlock` if nothing is cached, and `Unsupported` if the kernel or file system cannot tell.
#[inline]
pub fn read_cached(file: &File, buf: &mut [u8]) -> io::Result<usize> {
    /// Each half of the offset that means the file's own position.
    const HERE: c_long = -1;
    let buffer = libc::iovec { iov_base: buf.as_mut_ptr().cast(), iov_len: buf.len() };
    let (fd, buffers, count) = (c_long::from(file.as_raw_fd()), &raw const buffer, 1_usize);
    // SAFETY: the one buffer describes `buf`.
    let read = unsafe {
        libc::syscall(libc::SYS_preadv2, fd, buffers, count, HERE, HERE, libc::RWF_NOWAIT)
    };
    check(read).map(|read| read as usize)
}

/// Whether the file is on a tmpfs.
pub fn is_on_tmpfs(file: &File) -> bool {
    // SAFETY: it holds only integers.
    let mut system: libc::statfs = unsafe { mem::zeroed() };
    // SAFETY: `system` is valid for a write. A failure leaves its type zero.
    unsafe { libc::fstatfs(file.as_raw_fd(), &raw mut system) };
    // The two types vary with the C library.
    i128::from(system.f_type) == i128::from(libc::TMPFS_MAGIC)
}
