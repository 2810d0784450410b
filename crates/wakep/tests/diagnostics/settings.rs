//! `WAKEP_DEBUG` itself, and `schedtrace`.

use std::io::ErrorKind;
use std::{panic, thread};

use wakep::Runtime;

use crate::child::{await_stderr, with_debug};
use crate::support::*;

fn assert_refused(value: &str, fault: &str) {
    let body = || {
        let error = Runtime::new().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        let panic = panic::catch_unwind(|| wakep::block_on(async {})).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&error.to_string()));
    };
    with_debug(value, body, |child| {
        let stderr = child.stderr();
        let keys = ["schedtrace=", "blocked=", "sigquit=", "deadlock=", "trace="];
        assert!(stderr.contains(&format!("WAKEP_DEBUG: {fault}")), "{stderr}");
        assert!(keys.iter().all(|key| stderr.contains(key)), "{stderr}");
    });
}

#[test]
fn an_unknown_key_gets_the_list_of_keys() {
    assert_refused("deadlock=1,blo\ncked=10", r#"unknown key "blo\ncked""#);
}

#[test]
fn a_bad_value_gets_the_list_of_keys() {
    assert_refused("blocked=ten", "blocked must be a whole number of milliseconds");
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error_at_the_start() {
    let body = || {
        let error = Runtime::new().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        eprint!("{error}");
    };
    with_debug("trace=missing/t.json", body, |child| {
        let stderr = child.stderr();
        assert!(stderr.starts_with("WAKEP_DEBUG: cannot write") && stderr.contains("t.json"));
    });
}

#[test]
fn a_blank_value_turns_nothing_on() {
    let body = || wakep::block_on(wakep::spawn(async { thread::sleep(millis(30)) })).unwrap();
    with_debug(" , ", body, |child| assert_eq!(child.stderr(), ""));
}

#[test]
fn schedtrace_prints_gos_line_while_every_p_is_stuck() {
    let body = || {
        let runtime = Runtime::builder().procs(2).max_handoff_threads(0).build().unwrap();
        let gate = Gate::default();
        (0..2).for_each(|_| drop(runtime.spawn(gate.stuck())));
        await_stderr(" polls=2 ", 1);
        (0..3).for_each(|_| drop(runtime.spawn(async {})));
        let line = "ms: gomaxprocs=2 idleprocs=0 threads=2 spinningthreads=0 idlethreads=0 \
                    runqueue=3 [0 0] tasks=5 ";
        await_stderr(line, 3);
    };
    with_debug(" SchedTrace = 20 ,", body, |child| {
        let uptime = |line: &str| line.strip_prefix("SCHED ")?.split_once("ms")?.0.parse().ok();
        for (turn, line) in (0_u32..).zip(child.stderr().lines()) {
            assert!(uptime(line) >= Some(20 * turn), "{line}");
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_reporter_ends_with_its_runtime() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let body = || {
        let before = threads();
        runtime(2).block_on(wakep::time::sleep(millis(1)));
        wakep_testkit::eventually(|| threads() == before);
    };
    with_debug("schedtrace=1000000,blocked=1000,deadlock=1,trace=t.json", body, |child| {
        assert_eq!(child.stderr().lines().count(), 1);
    });
}
