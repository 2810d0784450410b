//! `sigquit=1`.

use std::fs;

use rustix::process::{Signal, getpid, kill_process};
use wakep::Runtime;
use wakep::runtime::TaskState::Running;
use wakep::signal::unix::{SignalKind, signal};

use crate::child::{await_stderr, with_debug};
use crate::support::*;

fn quit() {
    kill_process(getpid(), Signal::QUIT).unwrap();
}

#[test]
fn each_signal_dumps_every_runtime_even_if_all_its_threads_are_stuck() {
    let body = || {
        let stuck = Runtime::builder().procs(1).max_handoff_threads(0).build().unwrap();
        let (_idle, _inside, gate) = (runtime(1), stuck.enter(), Gate::default());
        spawn_named(ODD_NAME, gate.stuck());
        await_state(stuck.handle(), ODD_NAME, Running);
        for signals in 1..=2 {
            quit();
            await_stderr("wakep: SIGQUIT: runtime 2 of 2\n0 tasks", signals);
        }
    };
    with_debug("sigquit=1", body, |child| {
        let stderr = child.stderr();
        assert_tame(&stderr);
        assert_eq!(stderr.matches("1 task [running] spawned at").count(), 2, "{stderr}");
    });
}

#[test]
fn the_programs_own_listener_hears_it_too() {
    #[wakep::main]
    async fn main() {
        let mut quits = signal(SignalKind::quit()).unwrap();
        quit();
        quits.recv().await;
        await_stderr("wakep: SIGQUIT", 1);
    }
    with_debug("sigquit=1", main, |child| assert!(child.stderr().contains("1 block_on call")));
}

#[test]
fn it_saves_the_trace_so_far() {
    #[wakep::main]
    async fn main() {
        spawn_named("before", async {}).await.unwrap();
        quit();
        await_stderr("wakep: SIGQUIT", 1);
        fs::copy("t.json", "early.json").unwrap();
    }
    with_debug("sigquit=1,trace=t.json", main, |child| {
        let events = crate::trace::events(&child, "early.json");
        assert!(events.iter().any(|event| event["args"]["name"] == "before"));
    });
}
