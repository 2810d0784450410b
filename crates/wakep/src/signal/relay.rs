//! From a signal handler, which may do almost nothing, to wakers.
//!
//! The handler sets the signal's flag and writes a byte to a socket. One thread reads that socket,
//! and tells the listeners of each signal whose flag it finds set. A thread rather than a runtime's
//! poller, so that signals and the reaping of children outlive any runtime.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread;

use crate::broadcast::{Broadcast, Listener, lock};
use crate::pool::uninterrupted;

/// One more than the highest signal number of any supported system.
const SIGNALS: usize = 129;

struct Slot {
    raised: AtomicBool,
    listeners: Broadcast,
}

static SLOTS: [Slot; SIGNALS] =
    [const { Slot { raised: AtomicBool::new(false), listeners: Broadcast::new() } }; SIGNALS];

struct Installed {
    /// The handlers' end of the socket, once the thread runs.
    bell: Option<&'static UnixStream>,
    handlers: [bool; SIGNALS],
}

static INSTALLED: Mutex<Installed> =
    Mutex::new(Installed { bell: None, handlers: [false; SIGNALS] });

/// Listens for `signal` from now on.
pub(crate) fn listen(signal: i32) -> io::Result<Listener> {
    let catchable = !signal_hook_registry::FORBIDDEN.contains(&signal);
    let Some(index) =
        usize::try_from(signal).ok().filter(|n| catchable && (1..SIGNALS).contains(n))
    else {
        let message = format!("signal {signal} cannot be listened for");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    };
    let slot = &SLOTS[index];
    let listener = slot.listeners.listen();
    let installed = &mut *lock(&INSTALLED);
    if !installed.handlers[index] {
        let bell = match installed.bell {
            Some(bell) => bell,
            None => installed.bell.insert(start_thread()?),
        };
        let handler = move || {
            // Release: pairs with the swap in `relay`.
            slot.raised.store(true, Release);
            // If the socket is full, the thread will wake anyway.
            let _ = rustix::io::write(bell, &[0]);
        };
        // SAFETY: an atomic store and a `write` are async-signal-safe, and cannot panic.
        unsafe { signal_hook_registry::register(signal, handler) }?;
        installed.handlers[index] = true;
    }
    Ok(listener)
}

fn start_thread() -> io::Result<&'static UnixStream> {
    let (bell, rung) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;
    thread::Builder::new().name("wakep-signal".into()).spawn(move || relay(rung))?;
    Ok(Box::leak(Box::new(bell)))
}

fn relay(mut rung: UnixStream) {
    while uninterrupted(|| rung.read(&mut [0; SIGNALS])).is_ok_and(|count| count > 0) {
        // Acquire: pairs with the handler's store.
        for slot in SLOTS.iter().filter(|slot| slot.raised.swap(false, Acquire)) {
            slot.listeners.send();
        }
    }
}
