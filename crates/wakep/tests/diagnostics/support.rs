//! What the tests share.

use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use wakep::runtime::{TaskInfo, TaskState};
use wakep::{Handle, JoinHandle, Runtime};
use wakep_testkit::eventually;

pub const HOUR: Duration = Duration::from_secs(3600);

/// Text that would break out of a line, a terminal's control or a JSON string.
pub const ODD_NAME: &str = "a\nFORGED\r\u{1b}[2J\0\"\\\u{7f}\u{85}\u{2028}\u{202e}é🦀</script>";

pub fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn runtime(procs: usize) -> Runtime {
    Runtime::builder().procs(procs).build().unwrap()
}

#[track_caller]
pub fn spawn_named<T: Send + 'static>(
    name: &str,
    future: impl Future<Output = T> + Send + 'static,
) -> JoinHandle<T> {
    wakep::task::Builder::new().name(name).spawn(future)
}

/// Waits until a dump shows the task of that name in that state.
#[track_caller]
pub fn await_state(handle: &Handle, name: &str, state: TaskState) -> TaskInfo {
    let mut found = None;
    eventually(|| {
        let is_it = |task: &&TaskInfo| task.name.as_deref() == Some(name) && task.state == state;
        found = handle.dump().tasks().find(is_it).cloned();
        found.is_some()
    });
    found.unwrap()
}

/// Checks that `ODD_NAME` in `text` has neither started a line nor brought controls.
#[track_caller]
pub fn assert_tame(text: &str) {
    assert!(text.contains(r#""a\nFORGED\r\u{1b}[2J\0\"\\"#), "{text}");
    let is_wild = |c: char| c != '\n' && c.is_control() || matches!(c, '\u{2028}' | '\u{202e}');
    assert!(!text.contains(is_wild) && !text.contains("\nFORGED"), "{text:?}");
}

/// Blocks threads until it is dropped, as it is when a test fails.
#[derive(Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    /// A call that blocks at the gate.
    pub fn blocker(&self) -> impl FnOnce() + Send + use<> {
        let shared = self.0.clone();
        move || drop(shared.1.wait_while(shared.0.lock().unwrap(), |open| !*open))
    }

    /// A future whose first poll blocks at the gate.
    pub fn stuck(&self) -> impl Future<Output = ()> + Send + use<> {
        let block = self.blocker();
        async { block() }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}

/// Computes until the thread has had a core for about `span`, however loaded the machine is.
pub fn compute(span: Duration) {
    let (mut used, mut last) = (Duration::ZERO, Instant::now());
    while used < span {
        let now = Instant::now();
        used += (now - std::mem::replace(&mut last, now)).min(Duration::from_micros(10));
    }
}
