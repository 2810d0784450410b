//! Starting a task.

use std::future::Future;
use std::panic::Location;
use std::sync::Arc;

use super::{JoinHandle, Kind, Origin, Runnable, raw};
use crate::current;
use crate::machine::Machine;
use crate::scheduler::Scheduler;

/// The size from which a future is boxed first. Each call that passes it on may copy it to the
/// stack, and in a debug build does.
pub(crate) const LARGE_FUTURE: usize = if cfg!(debug_assertions) { 2048 } else { 16 * 1024 };

/// Evaluates `$body` with `$future` as it is, or boxed if it is large.
macro_rules! box_if_large {
    ($future:ident: $type:ty => $body:expr) => {
        if const { size_of::<$type>() > $crate::task::LARGE_FUTURE } {
            let $future = Box::pin($future);
            $body
        } else {
            $body
        }
    };
}
pub(crate) use box_if_large;

/// Starts a task and returns a handle to its output.
///
/// It works on any thread: outside a runtime, the task runs on the process's default runtime,
/// which starts on first use. The task runs whether or not the handle is awaited or kept.
///
/// ```
/// # wakep::block_on(async {
/// let task = wakep::spawn(async { 6 * 7 });
/// assert_eq!(task.await.unwrap(), 42);
/// # });
/// ```
///
/// # Panics
///
/// If the default runtime is needed and cannot start, as with a bad `GOMAXPROCS`.
#[track_caller]
#[inline]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    let origin = Origin::unnamed(Location::caller());
    box_if_large!(future: F => spawn_here(future, origin))
}

#[inline]
pub(super) fn spawn_here<F>(future: F, origin: Origin) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    current::with_scheduler(|scheduler, _| spawn_on(scheduler, future, origin))
}

#[inline]
pub(crate) fn spawn_on<F>(
    scheduler: &Arc<Scheduler>,
    future: F,
    origin: Origin,
) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    let (task, claim) = raw::allocate(scheduler, future, origin, Kind::Future);
    launch(scheduler, task);
    JoinHandle(claim)
}

fn launch(scheduler: &Arc<Scheduler>, task: Runnable) {
    current::with_machine_of(Arc::as_ptr(scheduler), |machine: Option<&Machine>| {
        match machine {
            Some(machine) => machine.count_tasks(1),
            None => scheduler.count_tasks(1),
        }
        match machine {
            _ if scheduler.is_closed() => raw::cancel(task),
            Some(machine) => machine.push_spawned(task),
            None => scheduler.inject_spawned(task),
        }
    });
}
