//! Making, scheduling and referring to async-task allocations.
//!
//! Two things here go beyond async-task's documentation, which is why its minor version is pinned:
//! a task's waker points to the same allocation as its `Runnable`, and a `Runnable` that is rebuilt
//! from that pointer but never run or dropped may be used for `metadata` and `waker`.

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
    task: ManuallyDrop<Task<Outcome<T>, Meta>>,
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
    (unsafe { Runnable::from_raw(raw) }, Claim { task: ManuallyDrop::new(task), raw })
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
        &self.task
    }

    #[inline]
    pub(super) fn task_mut(&mut self) -> &mut Task<Outcome<T>, Meta> {
        &mut self.task
    }

    pub(super) fn to_ref(&self) -> TaskRef {
        // SAFETY: `task` keeps the allocation alive; see the module's note.
        TaskRef(ManuallyDrop::new(unsafe { Runnable::from_raw(self.raw) }).waker())
    }
}

impl<T> Drop for Claim<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        unsafe { ManuallyDrop::take(&mut self.task) }.detach();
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

    #[inline]
    pub(crate) fn meta(&self) -> &Meta {
        // SAFETY: the waker points to the task and keeps its metadata alive; see the module's note.
        unsafe {
            let task = Runnable::from_raw(NonNull::new_unchecked(self.0.data().cast_mut()));
            &*std::ptr::from_ref(ManuallyDrop::new(task).metadata())
        }
    }

    /// Makes the task's next poll drop its future instead, and sees to it that there is one.
    pub(crate) fn abort(&self) {
        self.meta().set_aborted();
        self.0.wake_by_ref();
    }
}
