//! Spawning with a name.

use std::future::Future;
use std::panic::Location;

use super::{JoinHandle, Kind, Origin, box_if_large, spawn, spawn_blocking};
use crate::Handle;

/// Spawns a task with a name, which dumps, reports and traces show.
///
/// ```
/// # wakep::block_on(async {
/// let task = wakep::task::Builder::new().name("indexer").spawn(async { 42 });
/// assert_eq!(task.await.unwrap(), 42);
/// # });
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until it spawns"]
pub struct Builder<'a> {
    name: Option<&'a str>,
}

impl<'a> Builder<'a> {
    /// Makes a builder for a task with no name.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the task. Any text will do, and tasks may share a name.
    pub fn name(self, name: &'a str) -> Self {
        Self { name: Some(name) }
    }

    #[track_caller]
    fn origin(&self) -> Origin {
        let site = Location::caller();
        self.name.map_or(Origin::unnamed(site), |name| Origin::named(site, name))
    }

    /// Like [`spawn`](crate::spawn).
    #[track_caller]
    pub fn spawn<F>(self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + Send + 'static,
        F::Output: Send + 'static,
    {
        box_if_large!(future: F => spawn::spawn_here(future, self.origin()))
    }

    /// Like [`Handle::spawn`].
    #[track_caller]
    pub fn spawn_on<F>(self, future: F, handle: &Handle) -> JoinHandle<F::Output>
    where
        F: Future + Send + 'static,
        F::Output: Send + 'static,
    {
        box_if_large!(future: F => spawn::spawn_on(&handle.0, future, self.origin()))
    }

    /// Like [`spawn_blocking`](crate::spawn_blocking).
    #[track_caller]
    pub fn spawn_blocking<F, R>(self, f: F) -> JoinHandle<R>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        spawn_blocking::submit_here(f, self.origin(), Kind::Job)
    }
}
