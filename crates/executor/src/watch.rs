//! The monitor's alarm, which is set while a stuck poll could hold anything up.
//!
//! That is so once an M takes the last idle P, takes one while no M is the poller, or has a task
//! queued behind its poll. The alarm then stays set until every P is idle.
//!
//! Ms set and clear it themselves, so a runtime that wakes for a moment does not wake the monitor.
//! Whoever changes the number of idle Ps calls in afterwards, and the alarm is cleared only on a
//! reading of that number under one lock, so the last decision is right.
//!
//! While every core has a busy M, waking the monitor interrupts one. So just before a routine look,
//! an M that then finds every P well postpones it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use parking_lot::Mutex;

use crate::clock::{self, MICROSECOND, MILLISECOND, Nanos};
use crate::sys::Alarm;

/// The time between routine looks, which are those when nothing has lately been found.
pub(crate) const PERIOD: Nanos = MILLISECOND;

/// How long before a routine look it may be postponed: long enough for some M to tick.
const NOTICE: Nanos = 150 * MICROSECOND;

/// From the end of idleness to the monitor's first look.
const FIRST_LOOK: Nanos = 400 * MICROSECOND;

pub(crate) struct Watch {
    state: Mutex<State>,
    short_sleeps: AtomicBool,
    /// From when the next look may be postponed, or `Nanos::MAX`. Written under the lock.
    notice: AtomicI64,
}

struct State {
    /// `None` once the monitor has been rung for the last time.
    alarm: Option<Arc<Alarm>>,
    /// Whether the alarm is set for a look, or a look is going on.
    on: bool,
    /// While it is not `on`: when the alarm is set for, ahead of need.
    preset: Option<Nanos>,
    /// Whether a P has been taken up since the monitor last asked.
    stirred: bool,
    /// Whether the monitor has something to do even while every P is idle.
    duty: bool,
}

impl State {
    fn set(&mut self, delay: Option<Nanos>) {
        self.preset = None;
        if let Some(alarm) = &self.alarm {
            alarm.ring_after(delay);
        }
    }
}

impl Watch {
    /// Also returns the alarm, for the monitor to sleep on.
    pub(crate) fn new() -> io::Result<(Self, Arc<Alarm>)> {
        let alarm = Arc::new(Alarm::new()?);
        let state = State {
            alarm: Some(alarm.clone()),
            on: false,
            preset: None,
            stirred: false,
            duty: false,
        };
        Ok((
            Self {
                state: Mutex::new(state),
                short_sleeps: AtomicBool::new(false),
                notice: AtomicI64::new(Nanos::MAX),
            },
            alarm,
        ))
    }

    /// Sees to it that the monitor looks soon.
    #[cold]
    pub(crate) fn start(&self) {
        let mut state = self.state.lock();
        state.stirred = true;
        let is_soon = |at: Nanos| (0..=FIRST_LOOK).contains(&(at - clock::now()));
        if !std::mem::replace(&mut state.on, true) && !state.preset.take().is_some_and(is_soon) {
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
    ///
    /// The alarm is moved to just after the next timer, so that the M which that wakes finds it set.
    pub(crate) fn stop(
        &self,
        all_idle: impl Fn() -> bool,
        next_timer: impl FnOnce() -> Option<Nanos>,
    ) {
        if !self.short_sleeps.load(Relaxed) && all_idle() {
            let mut state = self.state.lock();
            if state.on && !state.duty && all_idle() {
                state.on = false;
                self.notice.store(Nanos::MAX, Relaxed);
                let preset = next_timer().map(|at| at.saturating_add(FIRST_LOOK));
                state.set(preset.map(|at| at - clock::now()));
                state.preset = preset;
            }
        }
    }

    /// Clears an alarm that was set ahead of a timer, which has turned out to need no P.
    pub(crate) fn withdraw_preset(&self) {
        let mut state = self.state.lock();
        if state.preset.is_some() {
            state.set(None);
        }
    }

    /// Starts a look. A [`call`](Self::call) from now on asks for another.
    pub(crate) fn begin_look(&self) {
        let mut state = self.state.lock();
        (state.duty, state.preset) = (false, None);
        self.notice.store(Nanos::MAX, Relaxed);
    }

    /// Ends a look, and sets the alarm for the next unless there is nothing to watch.
    pub(crate) fn end_look(&self, delay: Nanos, all_idle: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        let stirred = std::mem::take(&mut state.stirred) && self.short_sleeps.load(Relaxed);
        state.on = stirred || state.duty || !all_idle();
        if state.on {
            self.schedule(&mut state, delay);
        }
    }

    fn schedule(&self, state: &mut State, delay: Nanos) {
        state.set(Some(delay));
        if delay == PERIOD {
            self.notice.store(clock::now() + PERIOD - NOTICE, Relaxed);
        }
    }

    /// Postpones a routine look that is about to come, if `is_needless` says so.
    #[inline]
    pub(crate) fn postpone(&self, now: Nanos, is_needless: impl FnOnce() -> bool) {
        let is_near = || now >= self.notice.load(Relaxed);
        if is_near()
            && let Some(mut state) = self.state.try_lock()
            && is_near()
        {
            self.notice.store(Nanos::MAX, Relaxed);
            if !state.duty && is_needless() {
                self.schedule(&mut state, PERIOD);
            }
        }
    }

    /// Wakes the monitor now, and for the last time.
    pub(crate) fn ring_last(&self) {
        if let Some(alarm) = self.state.lock().alarm.take() {
            alarm.ring_after(Some(0));
        }
    }
}
