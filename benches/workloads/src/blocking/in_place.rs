//! The cost of announcing a call that turns out not to block.

use std::hint::black_box;

use wakep_benches_harness::{Measured, Metric, Params, Suite, Workload};

use super::GROUP;
use crate::latch::triangle;
use crate::runtime::BlockInPlace;

pub(crate) fn enter<R: BlockInPlace>(suite: &mut Suite) {
    let method = "A task makes an empty `block_in_place` call and yields, over and over.";
    let workload = Workload::new(GROUP, "block-in-place", method).count(5_000).metric(Metric::TIME);
    suite.add(workload.target("tokio", 20.0), R::NAME, run::<R>);
}

/// Once Tokio has lost its worker to another thread, further calls in that poll cost it nothing.
/// The yield puts the task back on a worker, as any other await would.
fn run<R: BlockInPlace>(params: &Params) -> Measured {
    let (executor, calls) = (R::start(params), params.count);
    params.time_rounds(|| {
        let sum = executor.run(async move {
            let mut sum = 0;
            for n in 1..=calls {
                sum += R::block_in_place(|| black_box(n));
                R::yield_now().await;
            }
            sum
        });
        assert_eq!(sum, triangle(calls));
        calls
    })
}
