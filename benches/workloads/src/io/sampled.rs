//! Timing clients that each repeat one request, and the latency of some of the requests.

use std::time::{Duration, Instant};
use std::{io, mem};

use futures::future::try_join_all;
use wakep_benches_harness::{Measured, Metric, Params, Workload};

use super::Operation;
use crate::runtime::Runtime;

/// One request in this many is timed, so that reading the clock costs next to nothing. It is
/// prime, so that it does not keep step with a runtime's budget.
const STRIDE: usize = 7;

/// One of the tasks that make requests.
pub(super) trait Client: Send + 'static {
    /// Makes request `number`, and checks the answer.
    fn request(&mut self, number: usize) -> impl Operation<()>;
}

/// Adds the metrics of [`run`]: `ratio` times Tokio's speed, with p99 and CPU no worse.
pub(super) fn metrics(workload: Workload, ratio: f64) -> Workload {
    let workload = workload.metric(Metric::TIME).target("tokio", ratio);
    workload.metric(Metric::P99).target("tokio", 1.0).metric(Metric::CPU).target("tokio", 1.0)
}

/// Starts the workload's `clients` with `connect`, on the runtime, and times their requests.
pub(super) fn run<R: Runtime, C: Client, F: Operation<C> + 'static>(
    params: &Params,
    connect: impl Fn() -> F,
) -> Measured {
    let (runtime, requests) = (R::start(params), params.count);
    let connect = |_| runtime.run(connect()).expect("a client starts");
    let mut clients = Vec::from_iter((0..params.arg("clients")).map(connect));
    let (mut samples, mut warm) = (Vec::new(), false);
    let measured = params.time_rounds(|| {
        let tasks = mem::take(&mut clients).into_iter().map(move |c| R::spawn(repeat(c, requests)));
        let ended = runtime.run(async { try_join_all(tasks).await }).expect("the requests work");
        for (client, latencies) in ended {
            clients.push(client);
            samples.extend(latencies.into_iter().filter(|_| warm));
        }
        warm = true;
        clients.len() * requests
    });
    measured.latencies(samples)
}

async fn repeat<C: Client>(mut client: C, requests: usize) -> io::Result<(C, Vec<Duration>)> {
    let mut latencies = Vec::with_capacity(requests.div_ceil(STRIDE));
    for number in 0..requests {
        let start = (number % STRIDE == 0).then(Instant::now);
        client.request(number).await?;
        latencies.extend(start.map(|start| start.elapsed()));
    }
    Ok((client, latencies))
}
