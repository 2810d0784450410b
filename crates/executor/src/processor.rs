//! P: the right to start polls, with the queues and the sense of time that go with it.
//!
//! A P reads the clock only at a *tick*, every so many polls. The number adapts so that ticks are
//! about [`TICK`] apart; if polls suddenly get longer, the monitor nudges the P to tick early.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use crate::clock::{self, MICROSECOND, Nanos};
use crate::foresight::{Foresight, Pair};
use crate::machine::MachineStatus;
use crate::run_queue::{GlobalQueue, LocalQueue, RemoteQueue};

/// The time aimed at between ticks, which bounds how late a busy P fires a timer.
const TICK: Nanos = 20 * MICROSECOND;

/// The most polls between ticks: enough to make the clock's cost vanish.
const MAX_STRIDE: u32 = 128;

/// How long a lane's turn lasts while others have tasks.
const SLICE: Nanos = 50 * MICROSECOND;

/// How often a busy P polls for I/O: rarely enough that the system call costs under 1%.
const IO_INTERVAL: Nanos = 150 * MICROSECOND;

/// One in so many run-next pushes that are expected not to wait is timed, to notice a change.
const SAMPLE_EVERY: u32 = 128;

/// How long an offered run-next task is left to its own P before a thief takes it.
const OFFER_GRACE: Nanos = MICROSECOND;

const NOT_OFFERED: Nanos = Nanos::MAX;

/// A counter that only the holder of its P writes.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub(crate) fn add(&self, amount: u64) {
        self.0.store(self.get().wrapping_add(amount), Relaxed);
    }

    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// What the holder writes all the time, and the monitor reads now and then.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) polls: Counter,
    pub(crate) steals: Counter,
    pub(crate) parks: Counter,
    pub(crate) handoffs: Counter,
    last_tick: AtomicI64,
}

/// What spinners read all the time, and is rarely written. All are hints.
struct Signals {
    /// Since when the run-next task may be stolen.
    offered_at: AtomicI64,
    nudged: AtomicBool,
    /// The P is idle and its queues are empty.
    dormant: AtomicBool,
}

/// A P as other threads see it.
pub(crate) struct ProcessorStatus {
    pub(crate) queue: RemoteQueue,
    pub(crate) progress: CachePadded<Progress>,
    signals: CachePadded<Signals>,
    /// The M that last acquired it.
    pub(crate) holder: Mutex<Option<Arc<MachineStatus>>>,
}

impl ProcessorStatus {
    pub(crate) fn is_dormant(&self) -> bool {
        self.signals.dormant.load(Relaxed)
    }

    pub(crate) fn last_tick(&self) -> Nanos {
        self.progress.last_tick.load(Relaxed)
    }

    /// Makes the P tick before its next poll.
    pub(crate) fn nudge(&self) {
        self.signals.nudged.store(true, Relaxed);
    }

    /// Lets thieves take the run-next task until the P's next tick, which comes before its next poll.
    pub(crate) fn offer_run_next(&self) {
        self.signals.offered_at.store(Nanos::MIN, Relaxed);
        self.nudge();
    }

    /// Whether a thief may take the run-next task at the time `now`.
    pub(crate) fn offers_run_next(&self, now: Nanos) -> bool {
        self.signals.offered_at.load(Relaxed) < now - OFFER_GRACE && !self.queue.next.is_empty()
    }

    /// Whether a thief would find a task here, now or after the grace.
    pub(crate) fn has_stealable(&self) -> bool {
        !self.is_dormant() && (self.queue.has_backlog() || self.offers_run_next(NOT_OFFERED))
    }
}

/// A P as its holder sees it. To own this is to hold the P.
pub(crate) struct Processor {
    pub(crate) index: usize,
    pub(crate) queue: LocalQueue,
    pub(crate) status: Arc<ProcessorStatus>,
    /// Polls between ticks, and how many of them are left.
    stride: u32,
    until_tick: u32,
    turn_started: Nanos,
    io_polled: Nanos,
    until_sample: u32,
    /// The run-next push being timed.
    sample: Option<(Pair, Nanos)>,
}

impl Processor {
    pub(crate) fn new(index: usize) -> Box<Self> {
        let queue = LocalQueue::new();
        let status = Arc::new(ProcessorStatus {
            queue: queue.remote(),
            progress: CachePadded::default(),
            signals: CachePadded::new(Signals {
                offered_at: AtomicI64::new(NOT_OFFERED),
                nudged: AtomicBool::new(false),
                dormant: AtomicBool::new(true),
            }),
            holder: Mutex::new(None),
        });
        Box::new(Self {
            index,
            queue,
            status,
            stride: 1,
            until_tick: 1,
            turn_started: 0,
            io_polled: 0,
            until_sample: 0,
            sample: None,
        })
    }

    /// Starts a tenure at the time `now`.
    pub(crate) fn resume(&mut self, holder: &Arc<MachineStatus>, now: Nanos) {
        *self.status.holder.lock() = Some(holder.clone());
        self.status.progress.last_tick.store(now, Relaxed);
        if self.status.signals.dormant.swap(false, Relaxed) {
            (self.turn_started, self.io_polled) = (now, now);
        }
        (self.stride, self.until_tick, self.until_sample) = (1, 1, 0);
    }

    /// Ends a tenure with empty queues.
    pub(crate) fn fall_dormant(&mut self) {
        self.status.progress.parks.add(1);
        self.status.signals.dormant.store(true, Relaxed);
    }

    /// Notes a push to the run-next slot, and says whether thieves are welcome to it.
    #[inline]
    pub(crate) fn note_run_next(&mut self, pair: Pair, foresight: &Foresight) -> bool {
        let offer = foresight.expects_long_wait(pair);
        if offer || self.until_sample == 0 {
            let now = clock::now();
            (self.sample, self.until_sample) = (Some((pair, now)), SAMPLE_EVERY);
            if offer {
                self.status.signals.offered_at.store(now, Relaxed);
            }
        } else {
            self.until_sample -= 1;
        }
        offer
    }

    /// Leaves the time spent on waking a thread out of the wait being timed.
    pub(crate) fn restart_sample(&mut self) {
        if let Some((_, since)) = &mut self.sample {
            *since = clock::now();
        }
    }

    /// Called between polls. Says whether to tick before the next.
    #[inline]
    pub(crate) fn is_tick_due(&mut self, foresight: &Foresight) -> bool {
        if let Some((pair, since)) = self.sample {
            self.sample = None;
            foresight.learn(pair, clock::now() - since);
            self.withdraw_offer();
        }
        self.until_tick == 0 || self.status.signals.nudged.load(Relaxed)
    }

    #[inline]
    pub(crate) fn count_poll(&mut self) {
        self.until_tick -= 1;
        self.status.progress.polls.add(1);
    }

    fn withdraw_offer(&self) {
        if self.status.signals.offered_at.load(Relaxed) != NOT_OFFERED {
            self.status.signals.offered_at.store(NOT_OFFERED, Relaxed);
        }
    }

    /// Starts a tick, and says whether it is time to poll for I/O.
    pub(crate) fn tick(&mut self, now: Nanos) -> bool {
        let elapsed = (now - self.status.last_tick()).max(1);
        let polls = self.stride - self.until_tick;
        let fitting = (Nanos::from(polls) * TICK / elapsed).min(MAX_STRIDE.into()) as u32;
        self.stride = fitting.clamp(1, 2 * self.stride);
        self.until_tick = self.stride;
        // A clock read is nothing beside polls so long that few fit in a tick.
        self.until_sample = self.until_sample.min(self.stride - 1);
        self.status.progress.last_tick.store(now, Relaxed);
        if self.status.signals.nudged.load(Relaxed) {
            self.status.signals.nudged.store(false, Relaxed);
            self.withdraw_offer();
        }
        let poll_io = now - self.io_polled >= IO_INTERVAL;
        if poll_io {
            self.io_polled = now;
        }
        poll_io
    }

    /// Ends a tick, once timers and I/O have queued their tasks.
    pub(crate) fn end_turn_if_over(&mut self, now: Nanos, global: &GlobalQueue) {
        if now - self.turn_started >= SLICE {
            self.turn_started = now;
            self.queue.next_turn(&self.status.queue, global);
        }
    }

    /// Notes that the search for work has just looked at timers, I/O and the global queue.
    pub(crate) fn note_search(&mut self, now: Nanos, polled_io: bool) {
        self.status.progress.last_tick.store(now, Relaxed);
        self.until_tick = self.stride;
        if polled_io {
            self.io_polled = now;
        }
    }
}
