//! Tasks that spawn and join trees of tasks. An operation is one task.

use std::ops::Range;
use std::{array, mem};

use wakep_benches_harness::{Measured, Params, Suite};

use super::timed;
use crate::latch::triangle;
use crate::runtime::Executor;

const FAN_OUT: usize = 10;

pub(super) fn enter<R: Executor>(suite: &mut Suite) {
    let method = "Each task spawns ten and sums them, down to a million leaves.";
    let workload = timed("skynet", method, 1_000_000).go("skynet").headline();
    suite.add(workload.target("tokio", 5.0).target("go", 4.0), R::NAME, run_skynet::<R>);
    let method = "Recursive Fibonacci, spawning both calls: about 90,000 tasks.";
    let workload = timed("fib", method, 100_000).go("fib");
    suite.add(workload.target("tokio", 1.0), R::NAME, run_fib::<R>);
}

fn run_skynet<R: Executor>(params: &Params) -> Measured {
    let executor = R::start(params);
    // The count is rounded to a power of ten.
    let full_depth = (params.count as f64).log10().round() as u32;
    // A full round can take a second, so the warm-up has one level less.
    let mut next_depth = full_depth.saturating_sub(1);
    params.time_rounds(|| {
        let depth = mem::replace(&mut next_depth, full_depth);
        let leaves = FAN_OUT.pow(depth);
        assert_eq!(executor.run(skynet::<R>(1..leaves + 1)), triangle(leaves));
        (0..=depth).map(|level| FAN_OUT.pow(level)).sum()
    })
}

#[expect(clippy::manual_async_fn, reason = "a recursive async fn cannot be proved Send")]
fn skynet<R: Executor>(leaves: Range<usize>) -> impl Future<Output = usize> + Send {
    async move {
        let (first, share) = (leaves.start, leaves.len() / FAN_OUT);
        if share == 0 {
            return first;
        }
        let child = |i| R::spawn(skynet::<R>(first + i * share..first + (i + 1) * share));
        let mut children: [_; FAN_OUT] = array::from_fn(child);
        let mut sum = 0;
        for child in &mut children {
            sum += child.await;
        }
        sum
    }
}

fn run_fib<R: Executor>(params: &Params) -> Measured {
    let executor = R::start(params);
    // The largest n whose tree, of 2 fib(n + 1) - 1 tasks, is within the count.
    let (mut n, mut answer, mut next) = (1, 1, 1);
    while 2 * (answer + next) - 1 <= params.count {
        (n, answer, next) = (n + 1, next, answer + next);
    }
    params.time_rounds(|| {
        assert_eq!(executor.run(fib::<R>(n)), answer);
        2 * next - 1
    })
}

#[expect(clippy::manual_async_fn, reason = "a recursive async fn cannot be proved Send")]
fn fib<R: Executor>(n: usize) -> impl Future<Output = usize> + Send {
    async move {
        if n < 2 {
            return n;
        }
        let (left, right) = (R::spawn(fib::<R>(n - 1)), R::spawn(fib::<R>(n - 2)));
        left.await + right.await
    }
}
