//! TCP echo over loopback. Clients and server share the runtime; an operation is a round trip.

mod bare_mio;
mod echo;

use wakep_benches_harness::{Metric, Suite, Workload};

use crate::runtime::Runtime;

/// The bytes in a message.
const MESSAGE: usize = 64;

fn workloads() -> [Workload; 3] {
    let echo = |name, method, connections, trips| {
        let workload = Workload::new("tcp", name, method).count(trips).go("tcpEcho");
        workload.arg("connections", connections).arg("bytes", MESSAGE).metric(Metric::TIME)
    };
    let many = "64 connections bounce 64 bytes over loopback, both ends on the runtime.";
    let many = echo("tcp-echo", many, 64, 100).headline();
    let one_proc =
        "`tcp-echo` on one P, where no runtime's sockets cross cores, as mio's never do.";
    let one_proc = echo("tcp-echo-1p", one_proc, 64, 50).procs(1);
    let one = echo("tcp-echo-one", "`tcp-echo` with one connection.", 1, 2_000);
    [
        many.target("tokio", 1.05).target("go", 1.1).target("mio", 0.97).metric(Metric::CPU),
        one_proc.target("tokio", 1.05).target("mio", 0.97),
        one.target("tokio", 1.0).metric(Metric::CPU),
    ]
}

pub(crate) fn enter<R: Runtime>(suite: &mut Suite) {
    for workload in workloads() {
        suite.add(workload, R::NAME, echo::run::<R>);
    }
}

pub(crate) fn enter_mio(suite: &mut Suite) {
    for workload in workloads() {
        suite.add(workload, "mio", bare_mio::run);
    }
}

/// The message of one round trip, which differs from the one before.
fn message(trip: usize) -> [u8; MESSAGE] {
    [trip as u8; MESSAGE]
}
