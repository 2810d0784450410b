//! What the kernel knows of threads, and a memory barrier on all of them.

use std::ffi::c_int;
use std::{io, mem};

use crate::check;
use crate::time::Clock;

/// The calling thread's number in `/proc`.
pub fn id() -> i32 {
    // SAFETY: the call takes no argument. Older C libraries have no function for it.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

/// The clock that counts the calling thread's CPU time, for any thread to read.
pub fn cpu_clock() -> Option<Clock> {
    let mut clock = 0;
    // SAFETY: the calling thread is alive, and `clock` is valid for a write.
    let error = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
    (error == 0).then_some(Clock(clock))
}

/// How often the calling thread has gone to sleep.
#[allow(clippy::useless_conversion, reason = "a `long` has 32 bits on some systems")]
pub fn sleeps() -> io::Result<i64> {
    // SAFETY: it holds only integers.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: `usage` is valid for a write.
    check(unsafe { libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage) })?;
    Ok(usage.ru_nvcsw.into())
}

/// Asks for the right to call [`barrier`].
pub fn register_for_barriers() -> io::Result<()> {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
}

/// Returns once every running thread of the process has passed a full memory barrier.
pub fn barrier() -> io::Result<()> {
    membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
}

fn membarrier(command: c_int) -> io::Result<()> {
    // SAFETY: the call takes three integers.
    check(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) }).map(drop)
}
