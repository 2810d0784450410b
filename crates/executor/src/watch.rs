//! The monitor's alarm, which is set while any P is held.
//!
//! Ms set and clear it themselves, so a runtime that wakes for a moment does not wake the monitor.
//! Whoever changes the number of idle Ps calls in afterwards, and every decision reads that number
//! under one lock, so the last one is right.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::clock::{MICROSECOND, Nanos};
use crate::sys::Alarm;

/// From the end of idleness to the monitor's first look.
const FIRST_LOOK: Nanos = 400 * MICROSECOND;

pub(crate) struct Watch {
    state: Mutex<State>,
    short_sleeps: AtomicBool,
}

struct State {
    /// `None` once the monitor has been rung for the last time.
    alarm: Option<Arc<Alarm>>,
    /// Whether the alarm is set for a look, or a look is going on.
    on: bool,
    /// Whether a P has been taken up since the monitor last asked.
    stirred: bool,
    /// Whether the monitor has something to do even while every P is idle.
    duty: bool,
}

impl State {
    fn set(&mut self, delay: Option<Nanos>) {
        if let Some(alarm) = &self.alarm {
            alarm.set(delay);
        }
    }
}

impl Watch {
    /// Also returns the alarm, for the monitor to sleep on.
    pub(crate) fn new() -> io::Result<(Self, Arc<Alarm>)> {
        let alarm = Arc::new(Alarm::new()?);
        let state = State { alarm: Some(alarm.clone()), on: false, stirred: false, duty: false };
        Ok((Self { state: Mutex::new(state), short_sleeps: AtomicBool::new(false) }, alarm))
    }

    /// Sees to it that the monitor looks soon. Call it after taking up a P.
    pub(crate) fn start(&self) {
        let mut state = self.state.lock();
        state.stirred = true;
        if !std::mem::replace(&mut state.on, true) {
            state.set(Some(FIRST_LOOK));
        }
    }

    /// Sees to it that the monitor looks soon, even if every P is idle.
    pub(crate) fn call(&self) {
        self.state.lock().duty = true;
        self.start();
    }

    pub(crate) fn expect_short_sleeps(&self, short: bool) {
        if self.short_sleeps.load(Relaxed) != short {
            self.short_sleeps.store(short, Relaxed);
        }
    }

    /// Spares the monitor its next look if `all_idle` holds and is likely to last.
    pub(crate) fn stop(&self, all_idle: impl Fn() -> bool) {
        if !self.short_sleeps.load(Relaxed) && all_idle() {
            let mut state = self.state.lock();
            if state.on && !state.duty && all_idle() {
                state.on = false;
                state.set(None);
            }
        }
    }

    /// Starts a look. A [`call`](Self::call) from now on asks for another.
    pub(crate) fn begin_look(&self) {
        self.state.lock().duty = false;
    }

    /// Ends a look, and sets the alarm for the next unless there is nothing to watch.
    pub(crate) fn end_look(&self, delay: Nanos, all_idle: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        let stirred = std::mem::take(&mut state.stirred) && self.short_sleeps.load(Relaxed);
        state.on = stirred || state.duty || !all_idle();
        if state.on {
            state.set(Some(delay));
        }
    }

    /// Wakes the monitor now, and for the last time.
    pub(crate) fn ring_last(&self) {
        if let Some(alarm) = self.state.lock().alarm.take() {
            alarm.set(Some(0));
        }
    }
}
