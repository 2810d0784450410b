//! Tokio with its eager driver hand-off. The harness builds this apart, with the unstable flag that
//! the option needs, and starts it for each of that contender's runs.

use std::process::ExitCode;

use wakep_benches_harness::Suite;
use wakep_benches_workloads::{enter_runtime, peers::Tokio};

fn main() -> ExitCode {
    let mut suite = Suite::default();
    enter_runtime::<Tokio>(&mut suite);
    #[cfg(feature = "http")]
    wakep_benches_workloads::http::enter::<Tokio>(&mut suite);
    wakep_benches_harness::main(&suite)
}
