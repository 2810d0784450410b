//! The queues of runnable tasks, and the order in which a P serves them.
//!
//! A P has a run-next slot and three *lanes*; two more lanes are global:
//!
//! | Lane | Holds | Order |
//! |---|---|---|
//! | woken | tasks that were woken or yielded | oldest first |
//! | nested | the first few spawns of a poll | newest poll first, each poll's in their order |
//! | spawned | all other spawns | oldest first |
//! | global woken, global spawned | the same, from threads without a P | oldest first |
//!
//! The nested lane walks a tree of tasks depth first, which keeps it in the cache. A task that has
//! waited before, such as an accept loop, uses it only when no other spawn is queued, so its
//! children start in order under overload.
//!
//! The lanes take turns in slices of time, so a flood in one delays another by a few slices.

use std::iter;
use std::sync::Arc;

use crossbeam_deque::{Injector, Steal, Stealer, Worker};

use crate::run_next::{Filler, Slot};
use crate::task::Runnable;

/// Spawns of one poll that may go ahead of older ones. More are a burst rather than a tree's node.
const NESTED_SPAWNS: u32 = 32;

/// Picks in a row from the run-next slot before its task must queue behind other woken ones.
const RUN_NEXT_STREAK: u32 = 16;

/// One turn in so many starts the oldest nested task, which endless recursion would otherwise bury.
const OLDEST_NESTED_EVERY: u32 = 8;

/// The most tasks in one steal from an oldest-first lane, which costs one atomic however many.
const STEAL_LIMIT: usize = 1024;

/// The most tasks in one steal from the nested lane, which costs an atomic for each.
const NESTED_STEAL_LIMIT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Woken,
    Nested,
    Spawned,
    GlobalWoken,
    GlobalSpawned,
}

const LANES: [Lane; 5] =
    [Lane::Woken, Lane::Nested, Lane::Spawned, Lane::GlobalWoken, Lane::GlobalSpawned];

/// Repeats a steal until it succeeds or finds the queue empty.
fn settle<T>(steal: impl FnMut() -> Steal<T>) -> Option<T> {
    iter::repeat_with(steal).find(|attempt| !attempt.is_retry()).and_then(Steal::success)
}

/// The global lanes.
#[derive(Default)]
pub(crate) struct GlobalQueue {
    pub(crate) woken: Injector<Runnable>,
    pub(crate) spawned: Injector<Runnable>,
}

impl GlobalQueue {
    pub(crate) fn is_empty(&self) -> bool {
        self.woken.is_empty() && self.spawned.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.woken.len() + self.spawned.len()
    }

    pub(crate) fn take(&self) -> Option<Runnable> {
        settle(|| self.woken.steal().or_else(|| self.spawned.steal()))
    }
}

/// A P's queues as other threads see them.
pub(crate) struct RemoteQueue {
    pub(crate) next: Arc<Slot>,
    woken: Stealer<Runnable>,
    nested: Stealer<Runnable>,
    spawned: Stealer<Runnable>,
}

impl RemoteQueue {
    fn lanes(&self) -> [&Stealer<Runnable>; 3] {
        [&self.woken, &self.nested, &self.spawned]
    }

    /// Whether a task waits in a lane, as opposed to the run-next slot.
    pub(crate) fn has_backlog(&self) -> bool {
        self.lanes().iter().any(|lane| !lane.is_empty())
    }

    pub(crate) fn len(&self) -> usize {
        usize::from(!self.next.is_empty()) + self.lanes().iter().map(|it| it.len()).sum::<usize>()
    }

    pub(crate) fn take(&self) -> Option<Runnable> {
        self.next.take().or_else(|| self.lanes().iter().find_map(|lane| settle(|| lane.steal())))
    }
}

/// Where a push left its task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placed {
    RunNext,
    Lane,
}

/// A P's queues as its M sees them.
pub(crate) struct LocalQueue {
    next: Filler,
    woken: Worker<Runnable>,
    nested: Worker<Runnable>,
    spawned: Worker<Runnable>,
    /// The lane in use: the one whose turn it is, or another once that ran empty.
    serving: Lane,
    /// The index in `LANES` of the lane that had the last turn.
    turn: usize,
    turns: u32,
    run_next_streak: u32,
    /// Nested tasks spawned in this turn. They go first, whichever lane's turn it is.
    descent: u32,
    batch: Batch,
    scratch: Vec<Runnable>,
}

/// The spawns of the current poll.
#[derive(Default)]
struct Batch {
    spawns: u32,
    /// Whether they go ahead of older spawns.
    nests: bool,
    /// How many are in the nested lane.
    nested: u32,
}

impl LocalQueue {
    pub(crate) fn new() -> Self {
        Self {
            next: Filler::new(),
            woken: Worker::new_fifo(),
            nested: Worker::new_lifo(),
            spawned: Worker::new_fifo(),
            serving: Lane::Woken,
            turn: 0,
            turns: 0,
            run_next_streak: 0,
            descent: 0,
            batch: Batch::default(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn remote(&self) -> RemoteQueue {
        RemoteQueue {
            next: self.next.slot().clone(),
            woken: self.woken.stealer(),
            nested: self.nested.stealer(),
            spawned: self.spawned.stealer(),
        }
    }

    /// Whether a task waits in a lane, as opposed to the run-next slot.
    #[inline]
    pub(crate) fn has_backlog(&self) -> bool {
        !(self.woken.is_empty() && self.nested.is_empty() && self.spawned.is_empty())
    }

    pub(crate) fn len(&self) -> usize {
        usize::from(!self.next.slot().is_empty())
            + (self.woken.len() + self.nested.len() + self.spawned.len())
    }

    /// Queues a new task. `first_poll` says whether its parent has never waited.
    #[inline]
    pub(crate) fn push_spawned(&mut self, mut task: Runnable, first_poll: bool) -> Placed {
        self.batch.spawns = self.batch.spawns.saturating_add(1);
        if self.batch.spawns == 1 {
            self.batch.nests = first_poll || (self.nested.is_empty() && self.spawned.is_empty());
            if self.batch.nests {
                match self.next.fill(task) {
                    Ok(()) => return Placed::RunNext,
                    Err(refused) => task = refused,
                }
            }
        }
        if self.batch.nests && self.batch.spawns <= NESTED_SPAWNS {
            self.batch.nested += 1;
            self.nested.push(task);
        } else {
            self.spawned.push(task);
        }
        Placed::Lane
    }

    /// Queues a woken task to run next, if no other has that place.
    #[inline]
    pub(crate) fn push_next(&mut self, task: Runnable) -> Placed {
        match self.next.fill(task) {
            Ok(()) => Placed::RunNext,
            Err(task) => self.push_back(task),
        }
    }

    /// Queues a woken task behind the others.
    #[inline]
    pub(crate) fn push_back(&mut self, task: Runnable) -> Placed {
        self.woken.push(task);
        Placed::Lane
    }

    /// Queues a task that yields. With no other woken task, another lane gets its turn early.
    #[inline]
    pub(crate) fn push_yielded(&mut self, task: Runnable, global: &GlobalQueue) {
        if self.woken.is_empty() {
            self.serving =
                *LANES.iter().find(|&&lane| self.has_task(lane, global)).unwrap_or(&Lane::Woken);
        }
        self.woken.push(task);
    }

    /// Takes the task to run now. `None` means that the P's own queues are empty.
    #[inline]
    pub(crate) fn pop(&mut self, global: &GlobalQueue) -> Option<Runnable> {
        if self.batch.spawns > 0 {
            self.close_batch();
        }
        if let Some(task) = self.next.slot().take() {
            self.run_next_streak += 1;
            if self.run_next_streak < RUN_NEXT_STREAK {
                return Some(task);
            }
            self.run_next_streak = 0;
            if self.woken.is_empty() {
                return Some(task);
            }
            self.woken.push(task);
        }
        self.run_next_streak = 0;
        if self.descent > 0 {
            self.descent -= 1;
            match self.nested.pop() {
                None => self.descent = 0,
                task => return task,
            }
        }
        self.pop_lane(self.serving, global).or_else(|| self.pop_any_lane(global))
    }

    #[inline]
    fn pop_lane(&self, lane: Lane, global: &GlobalQueue) -> Option<Runnable> {
        match lane {
            Lane::Woken => self.woken.pop(),
            Lane::Nested => self.nested.pop(),
            Lane::Spawned => self.spawned.pop(),
            Lane::GlobalWoken => settle(|| global.woken.steal()),
            Lane::GlobalSpawned => settle(|| global.spawned.steal()),
        }
    }

    fn pop_any_lane(&mut self, global: &GlobalQueue) -> Option<Runnable> {
        [Lane::Woken, Lane::Spawned, Lane::Nested]
            .into_iter()
            .find_map(|lane| self.pop_lane(lane, global).inspect(|_| self.serving = lane))
    }

    /// Puts the last poll's nested spawns in the order that runs them as they were spawned.
    #[inline]
    fn close_batch(&mut self) {
        let nested = std::mem::take(&mut self.batch).nested;
        self.descent += nested;
        if nested > 1 {
            // Thieves take the oldest, so these are all from the batch.
            self.scratch.extend((0..nested).map_while(|_| self.nested.pop()));
            self.scratch.drain(..).for_each(|task| self.nested.push(task));
        }
    }

    #[inline]
    fn has_task(&self, lane: Lane, global: &GlobalQueue) -> bool {
        !match lane {
            Lane::Woken => self.woken.is_empty(),
            Lane::Nested => self.nested.is_empty(),
            Lane::Spawned => self.spawned.is_empty(),
            Lane::GlobalWoken => global.woken.is_empty(),
            Lane::GlobalSpawned => global.spawned.is_empty(),
        }
    }

    /// Gives the next lane that has a task its turn.
    pub(crate) fn next_turn(&mut self, remote: &RemoteQueue, global: &GlobalQueue) {
        self.close_batch();
        if self.len() == 0 {
            // The search for work takes global tasks in batches, which is cheaper.
            return;
        }
        let mut after = (1..=LANES.len()).map(|step| (self.turn + step) % LANES.len());
        let Some(turn) = after.find(|&turn| self.has_task(LANES[turn], global)) else { return };
        (self.turn, self.serving, self.descent) = (turn, LANES[turn], 0);
        if let Some(task) = self.next.slot().take() {
            self.woken.push(task);
        }
        if self.serving == Lane::Nested {
            self.turns = self.turns.wrapping_add(1);
            if self.turns.is_multiple_of(OLDEST_NESTED_EVERY)
                && let Some(oldest) = settle(|| remote.nested.steal())
            {
                self.nested.push(oldest);
            }
        }
    }

    /// Moves a batch from each global lane here, and says whether there was any.
    pub(crate) fn import(&mut self, global: &GlobalQueue) -> bool {
        let import = |from: &Injector<Runnable>, to| {
            !from.is_empty() && settle(|| from.steal_batch_with_limit(to, STEAL_LIMIT)).is_some()
        };
        import(&global.woken, &self.woken) | import(&global.spawned, &self.spawned)
    }

    /// Moves about half of one of the victim's lanes here, and says whether there was any.
    pub(crate) fn steal(&mut self, victim: &RemoteQueue) -> bool {
        let steal = |from: &Stealer<Runnable>, to, limit| {
            settle(|| from.steal_batch_with_limit(to, limit)).is_some()
        };
        steal(&victim.spawned, &self.spawned, STEAL_LIMIT)
            || steal(&victim.nested, &self.nested, NESTED_STEAL_LIMIT)
            || steal(&victim.woken, &self.woken, STEAL_LIMIT)
    }
}
