//! A halt to stealing, for as long as the runtime gets more done without it.
//!
//! Tasks that poll briefly and share data can run several times slower on two cores than on one,
//! since every poll then waits for cache lines. They return to each other's P after each steal, so
//! the thief steals again. No rule tells them from tasks that gain by a second core, so the runtime
//! tries both ways and compares the polls that all Ps make in a [`WINDOW`]:
//!
//! | Stage | Thieves | Ends |
//! |---|---|---|
//! | `Waiting` | steal | at the first steal after its time |
//! | `Measuring` | steal | after a window. If polls were brief and steals went on, a truce begins |
//! | `Holding` | spare the Ps whose polls are brief | at the first window that is no better, or after its term |
//!
//! A truce that pays earns a longer term, and one that does not a longer wait before the next.
//!
//! Tasks that seldom wait keep both Ps busy without a steal. If they collide at a channel's or a
//! lock's spin lock, that starts the trial instead. In the truce, the first P to collide is the
//! *host*, and each of the others offers it all its tasks. See `gather`.
//!
//! It is only a hint, so nothing here needs an ordering. One thief keeps spinning while it spares a P,
//! and serves timers, I/O and the global queue. A P in a long poll is spared for at most [`TRUST`].

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize};

use parking_lot::Mutex;

use crate::clock::{MICROSECOND, Nanos};
use crate::scheduler::Scheduler;

/// Long enough for dozens of brief polls, and short enough that a truce in vain delays little.
const WINDOW: Nanos = 150 * MICROSECOND;

/// The mean time between polls up to which they are brief: a budget's worth of contended sends.
pub(crate) const BRIEF: Nanos = 8 * MICROSECOND;

/// How long a P's word that its polls are brief holds. It is about what waking a thread takes.
pub(crate) const TRUST: Nanos = 50 * MICROSECOND;

/// How much faster polls must come in a truce, to tell a gain from noise.
const MARGIN: f32 = 1.15;

/// The least and most windows between two trials, of either kind. A trial at the most costs 1%.
const MIN_TERM: u32 = 4;
const MAX_TERM: u32 = 128;

/// What thieves read.
pub(crate) struct Truce {
    holds: AtomicBool,
    /// Until when every P is spared, since one that thieves keep emptying has had no time to tell.
    grace: AtomicI64,
    /// When the stage is next to be reviewed.
    due: AtomicI64,
    trial: Mutex<Trial>,
    pub(crate) host: Role,
    /// The P whose tasks are on offer.
    pub(crate) guest: Role,
}

/// A place for one P. It holds the index plus one, or zero.
#[derive(Default)]
pub(crate) struct Role(AtomicUsize);

impl Role {
    #[inline]
    pub(crate) fn holder(&self) -> Option<usize> {
        self.0.load(Relaxed).checked_sub(1)
    }

    /// Takes the place if it is vacant, and returns its holder.
    pub(crate) fn claim(&self, index: usize) -> usize {
        self.0.compare_exchange(0, index + 1, Relaxed, Relaxed).map_or_else(|it| it - 1, |_| index)
    }

    pub(crate) fn vacate(&self) {
        self.0.store(0, Relaxed);
    }
}

struct Trial {
    stage: Stage,
    /// The time and the poll count at the start of the window.
    start: (Nanos, u64),
    /// Windows that the next truce may last.
    term: u32,
    /// Windows to wait after the next truce in vain.
    wait: u32,
}

#[derive(Clone, Copy)]
enum Stage {
    Waiting,
    Measuring,
    Holding { rate_to_beat: f32, windows: u32 },
}

impl Truce {
    pub(crate) fn new() -> Self {
        let trial = Trial { stage: Stage::Waiting, start: (0, 0), term: MIN_TERM, wait: MIN_TERM };
        Self {
            holds: AtomicBool::new(false),
            grace: AtomicI64::new(0),
            due: AtomicI64::new(0),
            trial: Mutex::new(trial),
            host: Role::default(),
            guest: Role::default(),
        }
    }

    #[inline]
    pub(crate) fn holds(&self) -> bool {
        self.holds.load(Relaxed)
    }

    /// Whether to leave a P alone, given until when its polls count as brief.
    #[inline]
    pub(crate) fn spares(&self, now: Nanos, brief_until: impl FnOnce() -> Nanos) -> bool {
        self.holds() && (now < self.grace.load(Relaxed) || now < brief_until())
    }

    /// `polls` counts those of all Ps.
    #[inline]
    fn review(&self, now: Nanos, polls: impl FnOnce() -> u64) {
        let is_due = || now >= self.due.load(Relaxed);
        if is_due()
            && let Some(mut trial) = self.trial.try_lock()
            && is_due()
        {
            let windows = trial.advance(now, polls());
            self.due.store(now + Nanos::from(windows) * WINDOW, Relaxed);
            let holds = matches!(trial.stage, Stage::Holding { .. });
            if holds != self.holds() {
                self.host.vacate();
                self.grace.store(now + TRUST, Relaxed);
                self.holds.store(holds, Relaxed);
            }
        }
    }
}

impl Scheduler {
    /// Called after a steal or collisions, and all the time in a truce.
    #[inline]
    pub(crate) fn review_truce(&self, now: Nanos) {
        // A thief that may not spin would be summoned back at once.
        if self.config.max_spinners > 0 {
            let polls = || self.processors.iter().map(|it| it.progress.polls.get()).sum();
            self.truce.review(now, polls);
        }
    }
}

impl Trial {
    /// Moves to the next stage, and returns the windows until the next review.
    #[cold]
    fn advance(&mut self, now: Nanos, polls: u64) -> u32 {
        let (since, polls_before) = std::mem::replace(&mut self.start, (now, polls));
        let (elapsed, polls) = (now - since, polls.wrapping_sub(polls_before));
        let rate = polls as f32 / elapsed as f32;
        self.stage = match self.stage {
            Stage::Waiting => Stage::Measuring,
            Stage::Measuring if elapsed < 2 * WINDOW && rate * BRIEF as f32 >= 1.0 => {
                Stage::Holding { rate_to_beat: rate * MARGIN, windows: 1 }
            }
            Stage::Measuring => {
                self.stage = Stage::Waiting;
                return MIN_TERM;
            }
            Stage::Holding { rate_to_beat, windows } if rate < rate_to_beat => {
                // One that has paid for a while has met a change or a hiccup: no reason to wait long.
                self.wait = if windows > MIN_TERM { MIN_TERM } else { MAX_TERM.min(2 * self.wait) };
                self.term = MIN_TERM.max(self.term / 2);
                self.stage = Stage::Waiting;
                return self.wait;
            }
            Stage::Holding { windows, .. } if windows >= self.term => {
                (self.term, self.wait) = (MAX_TERM.min(4 * self.term), MIN_TERM);
                Stage::Measuring
            }
            Stage::Holding { rate_to_beat, windows } => {
                Stage::Holding { rate_to_beat, windows: windows + 1 }
            }
        };
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thief that reviews every microsecond, in a runtime that polls at one rate while it steals
    /// and at another while it does not.
    struct Simulation {
        truce: Truce,
        now: Nanos,
        polls: f64,
    }

    impl Simulation {
        fn new() -> Self {
            Self { truce: Truce::new(), now: 1_000_000 * MICROSECOND, polls: 0.0 }
        }

        /// Returns the share of the time that a truce held. The rates are in polls a microsecond.
        fn run(&mut self, microseconds: u32, stealing: f64, sparing: f64) -> f64 {
            let held = (0..microseconds).filter(|_| {
                self.now += MICROSECOND;
                self.polls += if self.truce.holds() { sparing } else { stealing };
                self.truce.review(self.now, || self.polls as u64);
                self.truce.holds()
            });
            held.count() as f64 / f64::from(microseconds)
        }
    }

    #[test]
    fn a_truce_that_pays_holds_nearly_always_and_ends_once_it_does_not() {
        let mut simulation = Simulation::new();
        assert!(simulation.run(200_000, 2.0, 7.0) > 0.97);
        assert!(simulation.run(1000, 2.0, 1.0) < 0.5);
        assert!(simulation.run(200_000, 2.0, 1.0) < 0.03);
        assert!(simulation.run(200_000, 2.0, 7.0) > 0.9);
    }

    #[test]
    fn a_truce_ends_within_a_term_once_stealing_has_become_the_better_way() {
        let mut simulation = Simulation::new();
        simulation.run(200_000, 2.0, 7.0);
        assert!(simulation.run(400_000, 14.0, 7.0) < 0.08);
    }

    #[test]
    fn none_is_tried_while_polls_are_long() {
        assert_eq!(Simulation::new().run(200_000, 0.1, 7.0), 0.0);
    }

    #[test]
    fn a_p_is_spared_only_while_its_polls_are_brief() {
        let mut simulation = Simulation::new();
        assert!(!simulation.truce.spares(simulation.now, || Nanos::MAX));
        while !simulation.truce.holds() {
            simulation.run(1, 2.0, 7.0);
        }
        let (truce, later) = (&simulation.truce, simulation.now + TRUST);
        assert!(truce.spares(simulation.now, || 0));
        assert!(truce.spares(later, || later + 1));
        assert!(!truce.spares(later, || later));
    }
}
