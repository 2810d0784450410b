//! Time limits and child processes for wakep's own tests.

#![forbid(unsafe_code)]

use std::io::Write;
use std::process::{Command, Output};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, io, process, thread};

/// Far longer than any test takes on a loaded machine.
const LIMIT: Duration = Duration::from_secs(90);

/// Set in a child process that runs one test alone.
const CHILD: &str = "WAKEP_TEST_CHILD";

/// Ends the process unless it is dropped in time.
#[derive(Debug)]
#[must_use = "the limit ends when this is dropped"]
pub struct TimeLimit {
    _alive: mpsc::Sender<()>,
}

fn test_name() -> String {
    thread::current().name().unwrap_or("a test").to_owned()
}

/// Fails the test run, naming the calling test, if the result is still alive after 90 seconds.
pub fn time_limit() -> TimeLimit {
    let (alive, dropped) = mpsc::channel();
    let name = test_name();
    thread::spawn(move || {
        if dropped.recv_timeout(LIMIT) == Err(RecvTimeoutError::Timeout) {
            // Not `eprintln!`, which the test harness captures and would never show.
            let _ = writeln!(io::stderr(), "{name} hung: still running after {LIMIT:?}");
            process::exit(101);
        }
    });
    TimeLimit { _alive: alive }
}

/// Runs `test` under a [`time_limit`].
pub fn limited<T>(test: impl FnOnce() -> T) -> T {
    let _limit = time_limit();
    test()
}

/// Waits for `condition` to hold.
///
/// # Panics
///
/// If it does not within a third of the time limit.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < LIMIT / 3, "the condition never held");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs the calling test again, alone, in a process that `configure` sets up.
///
/// The child runs `body` and gets `None`. The parent gets the child's output.
pub fn child_output(configure: impl FnOnce(&mut Command), body: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        limited(body);
        return None;
    }
    let mut command = Command::new(env::current_exe().expect("the test binary has a path"));
    command.args([&test_name(), "--exact", "--nocapture", "--include-ignored"]).env(CHILD, "1");
    configure(&mut command);
    let output = limited(|| command.output()).expect("the test binary starts");
    assert!(output.stdout.starts_with(b"\nrunning 1 test"), "the child ran no test: {output:?}");
    Some(output)
}

/// Runs `body` in a process of its own, for tests that count or limit threads, descriptors or
/// memory. Call it from the test's own thread.
#[track_caller]
pub fn in_child_process(body: impl FnOnce()) {
    if let Some(output) = child_output(|_| {}, body) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
