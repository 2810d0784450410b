//! A runtime's optional diagnostics, as the scheduler sees them: their start, events and end.

use std::io;
use std::sync::Arc;

use wakep_blocking_pool::ThreadConfig;

use super::blocked::BlockedPoll;
use super::reporter::Reporter;
use super::trace::{self, Timeline};
use super::witness::TimedPoll;
use super::{Settings, process};
use crate::builder::Config;
use crate::clock::{self, Nanos};
use crate::machine::MachineStatus;
use crate::scheduler::Scheduler;
use crate::task::Scrutiny;

pub(crate) struct Observer {
    /// Where the scheduler records what it does, if a trace is wanted.
    pub(crate) timeline: Option<Timeline>,
    /// The length beyond which somebody wants to hear of a poll.
    pub(super) long_poll: Option<Nanos>,
    pub(super) reporter: Reporter,
}

impl Observer {
    pub(crate) fn new(config: &Config, thread: ThreadConfig) -> Self {
        let thresholds =
            config.on_blocked.iter().map(|it| it.threshold).chain(config.debug.blocked);
        Self {
            timeline: config.debug.trace.is_some().then(|| Timeline::new(config.procs)),
            long_poll: thresholds.min().map(clock::span),
            reporter: Reporter::new(thread),
        }
    }

    /// Every task if polls are timed. Otherwise those with a name, which a dump must know.
    pub(crate) fn scrutiny(&self) -> Scrutiny {
        let times_polls = self.timeline.is_some() || self.long_poll.is_some();
        if times_polls { Scrutiny::ALL } else { Scrutiny::NAMED }
    }

    /// Records a poll that `machine` began on `processor` and has just ended.
    #[inline]
    pub(super) fn note_poll(&self, machine: &MachineStatus, processor: usize, poll: TimedPoll) {
        if let Some(threshold) = self.long_poll.filter(|&limit| poll.end - poll.start > limit) {
            self.reporter.post(BlockedPoll::new(&poll, machine, threshold));
        }
        if let Some(timeline) = &self.timeline {
            timeline.poll(processor, poll);
        }
    }
}

impl Scheduler {
    /// Starts what the settings ask for.
    pub(crate) fn start_diagnostics(self: &Arc<Self>) -> io::Result<()> {
        let debug = &self.config.debug;
        if *debug == Settings::default() && self.config.on_blocked.is_none() {
            return Ok(());
        }
        if let Some(path) = &debug.trace {
            trace::prepare(path)?;
        }
        if debug.sigquit {
            process::listen_for_sigquit()?;
        }
        self.observer.reporter.start(self)?;
        process::enlist(self);
        Ok(())
    }

    /// Makes the last reports and writes the trace, unless that has been done.
    pub(crate) fn end_diagnostics(&self) {
        if process::delist(self) {
            trace::conclude(self);
            self.observer.reporter.stop();
        }
    }
}
