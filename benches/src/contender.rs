//! wakep as a contender.

use wakep::JoinHandle;
use wakep::task::JoinSet;
use wakep_benches_harness::{Params, SUBJECT};
use wakep_benches_workloads::peers::Unwrap;
use wakep_benches_workloads::runtime::{BlockInPlace, Executor, Spawnable};

/// The name under which wakep runs with its monitor off.
pub const NO_HANDOFF: &str = "wakep-no-handoff";

pub struct Wakep(wakep::Runtime);

impl Executor for Wakep {
    const NAME: &'static str = SUBJECT;

    type Join<T: Send + 'static> = Unwrap<JoinHandle<T>>;

    fn start(params: &Params) -> Self {
        let mut builder = wakep::Runtime::builder().procs(params.procs);
        if params.contender == NO_HANDOFF {
            builder = builder.max_handoff_threads(0);
        }
        Self(builder.build().expect("wakep starts"))
    }

    fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.0.block_on(future)
    }

    fn submit(&self, future: impl Spawnable<Output = ()>) {
        self.0.spawn(future);
    }

    fn spawn<F: Spawnable>(future: F) -> Self::Join<F::Output> {
        Unwrap(wakep::spawn(future))
    }

    fn detach(future: impl Spawnable<Output = ()>) {
        wakep::spawn(future);
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        wakep::yield_now()
    }

    fn sum_as_finished(
        futures: impl Iterator<Item: Spawnable<Output = usize>>,
    ) -> impl Future<Output = usize> + Send {
        let mut set = JoinSet::from_iter(futures);
        async move {
            let mut sum = 0;
            while let Some(output) = set.join_next().await {
                sum += output.expect("the task finished");
            }
            sum
        }
    }
}

impl BlockInPlace for Wakep {
    fn block_in_place<T>(call: impl FnOnce() -> T) -> T {
        wakep::block_in_place(call)
    }
}
