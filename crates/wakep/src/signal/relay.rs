//! From signals to wakers.
//!
//! The handler sets the signal's flag and rings a bell. One thread answers that, and tells the
//! listeners of each signal whose flag it finds set. A thread rather than a runtime's poller, so
//! that signals and the reaping of children outlive any runtime.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;

use parking_lot::Mutex;
use wakep_sys::signal::{Bell, FORBIDDEN};

use crate::event::{Event, Listener};

/// One more than the highest signal number of any supported system.
const SIGNALS: usize = 129;

struct Slot {
    raised: AtomicBool,
    listeners: Event,
}

static SLOTS: [Slot; SIGNALS] =
    [const { Slot { raised: AtomicBool::new(false), listeners: Event::new() } }; SIGNALS];

struct Installed {
    bell: Option<Bell>,
    handlers: [bool; SIGNALS],
}

static INSTALLED: Mutex<Installed> =
    Mutex::new(Installed { bell: None, handlers: [false; SIGNALS] });

/// Listens for `signal` from now on.
pub(crate) fn listen(signal: i32) -> io::Result<Listener> {
    let catchable = !FORBIDDEN.contains(&signal);
    let Some(index) =
        usize::try_from(signal).ok().filter(|n| catchable && (1..SIGNALS).contains(n))
    else {
        let message = format!("signal {signal} cannot be listened for");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    };
    let slot = &SLOTS[index];
    let listener = slot.listeners.listen();
    let installed = &mut *INSTALLED.lock();
    if !installed.handlers[index] {
        let bell = match installed.bell {
            Some(bell) => bell,
            None => *installed.bell.insert(Bell::start("wakep-signal", relay)?),
        };
        bell.ring_on(signal, Some(&slot.raised))?;
        installed.handlers[index] = true;
    }
    Ok(listener)
}

fn relay() {
    // Acquire: pairs with the handler's store.
    for slot in SLOTS.iter().filter(|slot| slot.raised.swap(false, Acquire)) {
        slot.listeners.send();
    }
}
