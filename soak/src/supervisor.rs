//! Runs each setting in a process of its own, competes with it for the CPUs, and stops and
//! continues it.

use std::process::{Command, ExitCode};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::rounds::HANG;

const PROCS: [usize; 4] = [1, 2, 8, 64];

pub(crate) fn run(seed: u64, seconds: u32) -> ExitCode {
    let mut random = Rng::with_seed(seed);
    let seconds = seconds.div_ceil(2 * PROCS.len() as u32);
    for (procs, switch) in PROCS.into_iter().flat_map(|it| [(it, ""), (it, "--no-handoff")]) {
        let seed = random.u32(..);
        let arguments = format!("--seconds {seconds} --seed {seed} --procs {procs} {switch}");
        // Later than the child's own limit, which prints a dump.
        let limit = Duration::from_secs(seconds.into()) + 2 * HANG;
        if !supervise(&arguments, limit, &mut random) {
            eprintln!("failed: wakep-soak {arguments}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn supervise(arguments: &str, limit: Duration, random: &mut Rng) -> bool {
    let mut command = Command::new(env::current_exe().expect("the program has a path"));
    let mut child = command.args(arguments.split_whitespace()).spawn().expect("it starts");
    let (id, start) = (Pid::from_child(&child), Instant::now());
    loop {
        if let Some(status) = child.try_wait().expect("a child can be waited for") {
            return status.success();
        }
        let signal = |signal| kill_process(id, signal).expect("the child has not been reaped");
        let span = Duration::from_millis(random.u64(1..200));
        match random.u8(..4) {
            _ if start.elapsed() > limit => signal(Signal::KILL),
            0 => {
                signal(Signal::STOP);
                thread::sleep(span / 8);
                signal(Signal::CONT);
            }
            1 => contend(span),
            _ => thread::sleep(span),
        }
    }
}

/// Keeps two threads busy for each CPU.
fn contend(span: Duration) {
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..2 * thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        thread::sleep(span);
        stop.store(true, Relaxed);
    });
}
