use std::sync::OnceLock;

use futures::future::{FutureExt, RemoteHandle};
use wakep_benches_harness::Params;

use crate::runtime::{Executor, Spawnable};

static POOL: OnceLock<futures::executor::ThreadPool> = OnceLock::new();

/// The `ThreadPool` of the futures crate. It lasts as long as the process.
#[derive(Debug)]
pub struct ThreadPool;

impl Executor for ThreadPool {
    const NAME: &'static str = "futures";

    /// It polls a task that wakes itself again at once, without looking at its queue.
    const YIELDS: bool = false;

    type Join<T: Send + 'static> = RemoteHandle<T>;

    fn start(params: &Params) -> Self {
        let pool = futures::executor::ThreadPool::builder().pool_size(params.procs).create();
        POOL.set(pool.expect("the pool starts")).expect("a process has one pool");
        Self
    }

    fn block_on<F: Future>(&self, future: F) -> F::Output {
        futures::executor::block_on(future)
    }

    fn submit(&self, future: impl Spawnable<Output = ()>) {
        Self::detach(future);
    }

    fn spawn<F: Spawnable>(future: F) -> RemoteHandle<F::Output> {
        let (task, handle) = future.remote_handle();
        Self::detach(task);
        handle
    }

    fn detach(future: impl Spawnable<Output = ()>) {
        POOL.get().expect("the pool has started").spawn_ok(future);
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        smol::future::yield_now()
    }
}
