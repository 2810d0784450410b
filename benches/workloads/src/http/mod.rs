//! HTTP/1.1 servers on hyper, and Go's `net/http`, loaded from another process.

pub mod open_loop;
mod server;
pub mod wrk;

use std::time::Duration;

use wakep_benches_harness::{Measured, Metric, Need, Params, Server, Suite, Workload};

use crate::runtime::Runtime;

/// The usual response's body.
const HELLO: &str = "Hello, world!";
/// The body of a response whose handler blocked.
const BLOCKED: &str = "Sorry, world!";

/// A runtime that hyper can use.
pub trait Hyper: Runtime {
    /// A connection with hyper's I/O traits.
    type Io: hyper::rt::Read + hyper::rt::Write + Send + Unpin + 'static;

    /// Wraps `stream` as the runtime's own adapter does.
    fn io(stream: Self::Stream) -> Self::Io;
}

/// Enters `R` in the HTTP workloads.
pub fn enter<R: Hyper>(suite: &mut Suite) {
    let under_wrk = |group, name, method, connections| {
        let workload = Workload::new(group, name, method).count(connections).load(saturate);
        workload.needs(Need::Program("wrk")).metric(Metric::RATE)
    };
    for (name, connections) in [("http-wrk", 64), ("http-wrk-1000", 1000)] {
        let method = format!("wrk asks for a short text over {connections} connections for 1 s.");
        let workload = under_wrk("http", name, method, connections).go("httpHello");
        let workload = workload.target("tokio", 1.0).target("go", 1.5);
        let workload = workload.metric(Metric::CPU).metric(Metric::P99);
        let workload = if connections > 64 { workload.long() } else { workload };
        suite.add(workload, R::NAME, server::hello::<R>);
    }

    let blocking =
        |workload: Workload| workload.arg("one_in", 100).arg("millis", 20).go("httpBlocking");
    let method = "One request in 100, at random, blocks for 20 ms; the others' latency at 4,000 \
                  requests a second, counted from when each was due.";
    let steady = Workload::new("handoff", "http-blocking", method).count(3_000).load(fixed_rate);
    let steady = steady.arg("rate", 4_000).metric(Metric::P99).target("tokio", 10.0);
    suite.add(blocking(steady.metric(Metric::P50)), R::NAME, server::blocking::<R>);
    let method =
        "The server of `http-blocking` under wrk, over 256 connections for 1 s.".to_owned();
    let saturated = under_wrk("handoff", "http-blocking-wrk", method, 256).target("tokio", 5.0);
    suite.add(blocking(saturated.long()), R::NAME, server::blocking::<R>);
}

/// wrk does not look at bodies, so a few requests of our own check them, and warm the server.
fn saturate(server: &mut Server, params: &Params) -> Measured {
    const WARM_UP: open_loop::Load =
        open_loop::Load { requests: 100, interval: Duration::ZERO, connections: 4 };
    WARM_UP.run(server.address(), &[HELLO, BLOCKED]);
    wrk::load(server, params)
}

fn fixed_rate(server: &mut Server, params: &Params) -> Measured {
    /// Enough that requests still leave on time through a stall of several blocking calls.
    const CONNECTIONS: usize = 256;
    let load = open_loop::Load {
        requests: params.count,
        interval: Duration::from_secs(1) / params.arg("rate") as u32,
        connections: CONNECTIONS.min(params.count),
    };
    let replies = load.run(server.address(), &[HELLO, BLOCKED]);
    Measured::default().latencies(replies.iter().filter(|r| r.body == HELLO).map(|r| r.latency))
}
