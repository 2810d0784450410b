//! Mixes every feature of wakep under stress, on Linux, and fails if anything hangs, is lost or
//! doubled, or leaks.
//!
//! The `supervisor` starts one process for each runtime setting and disturbs it from outside. That
//! process runs `rounds` of `scenarios`, while `refusals` takes threads and descriptors away.

#![forbid(unsafe_code)]

mod census;
mod refusals;
mod rounds;
mod scenarios;
mod supervisor;

use std::process::ExitCode;

use argh::FromArgs;

/// Soaks wakep at 1, 2, 8 and 64 Ps, with hand-off on and off.
#[derive(FromArgs)]
struct Arguments {
    /// how long to run in all (default 40)
    #[argh(option, default = "40")]
    seconds: u32,
    /// the seed of every random choice (default 1)
    #[argh(option, default = "1")]
    seed: u64,
    /// run only this many Ps, in this process, with no signals or contention
    #[argh(option)]
    procs: Option<usize>,
    /// with --procs: turn hand-off off
    #[argh(switch)]
    no_handoff: bool,
}

fn main() -> ExitCode {
    let Arguments { seconds, seed, procs, no_handoff } = argh::from_env();
    let Some(procs) = procs else { return supervisor::run(seed, seconds) };
    rounds::run(seed, seconds, procs, !no_handoff);
    ExitCode::SUCCESS
}
