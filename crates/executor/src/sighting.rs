//! One look at a thread in a poll, and what two looks say about it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::clock::{MILLISECOND, Nanos};
use crate::handoff::HandoffKind;
use crate::machine::MachineStatus;
use crate::processor::ProcessorStatus;
use crate::task::Site;

/// Without the run state, only this long a time off the core tells sleep from preemption.
const LONG_ABSENCE: Nanos = MILLISECOND;

/// What the monitor saw of a P whose tick was overdue.
pub(crate) struct Sighting {
    pub(crate) machine: Arc<MachineStatus>,
    pub(crate) site: Site,
    pub(crate) polls: u64,
    /// Tasks stolen so far, by all Ps.
    pub(crate) steals: u64,
    announcements: u32,
    pub(crate) at: Nanos,
    cpu_time: Option<Nanos>,
    /// The thread's CPU time, or else the wall time, when this poll was first seen.
    pub(crate) slice_start: Nanos,
}

impl MachineStatus {
    /// Whether its thread could run but does not: its CPU clock stands still, and it is not asleep.
    pub(crate) fn waits_for_core(&self) -> bool {
        self.probe.cpu_time() == self.probe.cpu_time() && self.probe.is_asleep() == Some(false)
    }
}

impl Sighting {
    /// `None` unless the P's holder is in a poll.
    pub(crate) fn of(processor: &ProcessorStatus, at: Nanos, steals: u64) -> Option<Self> {
        let machine = processor.holder.lock().clone()?;
        let (_, site) = machine.activity.running()?;
        let cpu_time = machine.probe.cpu_time();
        Some(Self {
            site,
            polls: processor.progress.polls.get(),
            announcements: machine.activity.announcements.load(Relaxed),
            steals,
            at,
            cpu_time,
            slice_start: cpu_time.unwrap_or(at),
            machine,
        })
    }

    pub(crate) fn is_announced(&self) -> bool {
        self.announcements % 2 == 1
    }

    pub(crate) fn kind_of_sleep(&self) -> HandoffKind {
        if self.is_announced() { HandoffKind::Announced } else { HandoffKind::Sleeping }
    }

    pub(crate) fn has_computed(&self, span: Nanos) -> bool {
        self.cpu_time.unwrap_or(self.at) - self.slice_start >= span
    }

    /// How much of the time since `before` the thread spent on a core.
    pub(crate) fn busy_percent(&self, before: &Self) -> Option<Nanos> {
        Some((self.cpu_time? - before.cpu_time?) * 100 / (self.at - before.at).max(1))
    }

    /// Why the poll, which was also seen `before`, should lose its P. It may compute for `slice`.
    pub(crate) fn diagnose(&self, before: &Self, slice: Nanos) -> Option<HandoffKind> {
        let mostly_off_core = self.busy_percent(before).is_some_and(|percent| percent < 50);
        let asleep =
            || self.machine.probe.is_asleep().unwrap_or(self.at - before.at >= LONG_ABSENCE);
        if self.is_announced() && self.announcements == before.announcements {
            Some(HandoffKind::Announced)
        } else if mostly_off_core && asleep() {
            Some(HandoffKind::Sleeping)
        } else {
            self.has_computed(slice).then_some(HandoffKind::Computing)
        }
    }
}
