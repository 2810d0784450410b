//! Safe forms of the Unix system calls that wakep needs and the standard library lacks.
//!
//! rustix has most of them, but would be the slowest dependency to compile.

#![cfg(unix)]

pub mod descriptor;
#[cfg(target_os = "linux")]
pub mod file;
pub mod signal;
pub mod socket;
#[cfg(target_os = "linux")]
pub mod thread;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub mod time;

use std::io;

/// Turns the -1 with which a call fails into the error that it left.
#[inline]
fn check<T: PartialEq + From<i8>>(returned: T) -> io::Result<T> {
    if returned == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(returned) }
}
