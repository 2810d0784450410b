//! What an M tells others of the poll that it is in.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::clock::Nanos;
use crate::machine::{Machine, MachineStatus};
use crate::scheduler::Scheduler;
use crate::task::{Id, Runnable, Site};

/// Only the M writes it.
#[derive(Default)]
pub(crate) struct Witness {
    /// The last named task that had its first poll here, when no registry knew its name.
    newcomer: Mutex<Option<(Id, Arc<str>)>>,
}

impl Machine {
    /// Polls a task that has a name.
    #[cold]
    pub(crate) fn run_witnessed(&self, task: Runnable) {
        let meta = task.metadata();
        if let Some(name) = meta.name().filter(|_| !meta.has_waited()) {
            *self.status.witness.newcomer.lock() = Some((meta.id, name.clone()));
        }
        task.run();
    }
}

/// A poll that was going on when its M was read.
pub(super) struct OngoingPoll {
    pub(super) id: Id,
    pub(super) site: Site,
    /// Known here only in a first poll.
    pub(super) name: Option<Arc<str>>,
    /// Its P's last tick, which is at most about a millisecond early.
    pub(super) began: Nanos,
}

impl OngoingPoll {
    pub(super) fn all(scheduler: &Scheduler) -> Vec<Self> {
        let holders = scheduler.processors.iter().filter(|it| !it.is_dormant());
        let holders = holders.filter_map(|it| Some((it.holder.lock().clone()?, it.last_tick())));
        let mut machines: Vec<_> = holders.collect();
        // After the holders, so that an M which loses its P meanwhile is not missed.
        for machine in scheduler.machines.lock().iter() {
            if let Some(detachment) = *machine.detachment.lock() {
                machines.push((machine.clone(), detachment.last_tick));
            }
        }
        machines.sort_by_key(|(machine, _)| Arc::as_ptr(machine));
        machines.dedup_by_key(|(machine, _)| Arc::as_ptr(machine));
        machines.into_iter().filter_map(|(machine, began)| Self::of(&machine, began)).collect()
    }

    fn of(machine: &MachineStatus, began: Nanos) -> Option<Self> {
        let (id, site) = machine.activity.running()?;
        let newcomer = machine.witness.newcomer.lock().clone();
        let name = newcomer.filter(|(newcomer, _)| *newcomer == id).map(|(_, name)| name);
        Some(Self { id, site, name, began })
    }
}
