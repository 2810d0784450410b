//! Making, scheduling and referring to async-task allocations.
//!
//! Three things here go beyond async-task's documentation, which is why its minor version is pinned:
//! a task's waker points to the same allocation as its `Runnable`; a `Runnable` that is rebuilt
//! from that pointer but never run or dropped may be used for `metadata`, `waker` and `Debug`; and
//! that `Debug` starts with the flags `scheduled` and `running`.

use std::fmt::{self, Write};
use std::future::Future;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Waker;

use async_task::{ScheduleInfo, Task, WithInfo};

use super::harness::Harness;
use super::outcome::Outcome;
use super::{Kind, Meta, Origin};
use crate::current;
use crate::scheduler::Scheduler;

/// The right to poll a task once. It must be run or given to [`cancel`], never dropped.
pub(crate) type Runnable = async_task::Runnable<Meta>;

/// The owner of a task's output. Dropping it detaches the task.
pub(super) struct Claim<T> {
    /// `None` only during the drop.
    task: Option<Task<Outcome<T>, Meta>>,
    /// The same allocation as `task`.
    raw: NonNull<()>,
}

// SAFETY: `raw` adds nothing to `task` but the making of wakers, which any thread may do.
unsafe impl<T: Send> Send for Claim<T> {}
// SAFETY: likewise, and `Task` is `Sync` for any output.
unsafe impl<T> Sync for Claim<T> {}

/// A counted reference to a task: a waker that is known to be one of ours.
#[derive(Clone)]
#[repr(transparent)]
pub(crate) struct TaskRef(Waker);

/// Where a task that has not ended is.
pub(crate) enum Stage {
    Running,
    Queued,
    Idle,
}

/// Makes a task, which the caller must queue or cancel while it keeps `scheduler` alive.
#[inline]
pub(super) fn allocate<F>(
    scheduler: &Arc<Scheduler>,
    future: F,
    origin: Origin,
    kind: Kind,
) -> (Runnable, Claim<F::Output>)
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    let builder = async_task::Builder::new().metadata(Meta::new(scheduler, origin, kind));
    // A function item is zero-sized, which spares each wake two atomics.
    let (runnable, task) = builder.spawn(|_| Harness::new(future), WithInfo(schedule));
    let raw = runnable.into_raw();
    // SAFETY: it undoes `into_raw`.
    (unsafe { Runnable::from_raw(raw) }, Claim { task: Some(task), raw })
}

/// Queues a woken task, and does nothing else: the caller may hold any lock.
fn schedule(task: Runnable, info: ScheduleInfo) {
    let scheduler = task.metadata().scheduler();
    current::with_machine_of(scheduler, |machine| match machine {
        Some(machine) => machine.push_woken(task, info.woken_while_running),
        None => {
            // SAFETY: the pointer is from an `Arc`. A task that can be woken is in the registry, and
            // stays there while this holds its `Runnable`, so the monitor still owns the scheduler.
            // Once the task is queued that no longer holds, hence the reference of our own.
            let scheduler = unsafe {
                Arc::increment_strong_count(scheduler);
                Arc::from_raw(scheduler)
            };
            scheduler.inject_woken(task);
        }
    });
}

/// Drops a task's future now, on this thread, and resolves its handle as cancelled.
pub(crate) fn cancel(task: Runnable) {
    task.metadata().set_aborted();
    task.run();
}

impl<T> Claim<T> {
    #[inline]
    pub(super) fn task(&self) -> &Task<Outcome<T>, Meta> {
        self.task.as_ref().expect("a claim has its task")
    }

    #[inline]
    pub(super) fn task_mut(&mut self) -> &mut Task<Outcome<T>, Meta> {
        self.task.as_mut().expect("a claim has its task")
    }

    pub(super) fn to_ref(&self) -> TaskRef {
        // SAFETY: `task` keeps the allocation alive; see the module's note.
        TaskRef(ManuallyDrop::new(unsafe { Runnable::from_raw(self.raw) }).waker())
    }
}

impl<T> Drop for Claim<T> {
    #[inline]
    fn drop(&mut self) {
        self.task.take().into_iter().for_each(Task::detach);
    }
}

impl TaskRef {
    /// # Safety
    ///
    /// `waker` must be one that async-task made for a task from [`allocate`].
    #[inline]
    pub(super) unsafe fn from_waker(waker: &Waker) -> &Self {
        // SAFETY: `TaskRef` is a transparent wrapper.
        unsafe { &*std::ptr::from_ref(waker).cast() }
    }

    /// Only for the uses that the module's note allows, and only while `self` lives.
    #[inline]
    fn view(&self) -> ManuallyDrop<Runnable> {
        // SAFETY: the waker points to the task; see the module's note.
        ManuallyDrop::new(unsafe {
            Runnable::from_raw(NonNull::new_unchecked(self.0.data().cast_mut()))
        })
    }

    #[inline]
    pub(crate) fn meta(&self) -> &Meta {
        // SAFETY: the waker keeps the task's metadata alive.
        unsafe { &*std::ptr::from_ref(self.view().metadata()) }
    }

    /// Reads async-task's own flags, which only its `Debug` shows. A copy would cost every wake.
    pub(crate) fn stage(&self) -> Stage {
        /// Keeps the first two booleans written to it, then stops the writer.
        struct Flags([bool; 2], usize);

        impl Write for Flags {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                if let Ok(flag) = piece.parse() {
                    self.0[self.1] = flag;
                    self.1 += 1;
                }
                if self.1 < self.0.len() { Ok(()) } else { Err(fmt::Error) }
            }
        }

        let mut flags = Flags([false; 2], 0);
        write!(flags, "{:?}", *self.view()).expect_err("async-task shows its flags");
        match flags.0 {
            [_, true] => Stage::Running,
            [true, false] => Stage::Queued,
            [false, false] => Stage::Idle,
        }
    }

    /// Makes the task's next poll drop its future instead, and sees to it that there is one.
    pub(crate) fn abort(&self) {
        self.meta().set_aborted();
        self.0.wake_by_ref();
    }
}
