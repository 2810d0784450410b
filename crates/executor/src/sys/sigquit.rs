//! Hearing of SIGQUIT on a thread of its own, which no stuck task can hold up.

use std::io;

/// Calls `answer` after each SIGQUIT, for the rest of the process. Other handlers still run.
#[cfg(unix)]
pub(crate) fn on_sigquit(answer: fn()) -> io::Result<()> {
    use std::io::{Read, Write};
    use std::os::unix::net::UnixStream;
    use std::thread;

    let (bell, mut rung) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;
    thread::Builder::new().name("wakep-sigquit".into()).spawn(move || {
        while rung.read_exact(&mut [0]).is_ok() {
            answer();
        }
    })?;
    // If the socket is full, answers enough are owed.
    let ring = move || _ = (&bell).write(&[0]);
    // SAFETY: the handler makes one `send`, which is async-signal-safe, and cannot panic.
    unsafe { signal_hook_registry::register(libc::SIGQUIT, ring) }.map(drop)
}

#[cfg(not(unix))]
pub(crate) fn on_sigquit(_: fn()) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
