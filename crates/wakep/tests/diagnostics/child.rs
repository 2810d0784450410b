//! Running a test's body in a process of its own, under `WAKEP_DEBUG`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::{env, process, thread};

use wakep_testkit::{child_output, eventually};

/// The child's stderr, in the directory in which it starts.
const STDERR: &str = "stderr";

/// What a child that succeeded has left in its directory, which goes when this is dropped.
pub struct Remains(PathBuf);

impl Remains {
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    pub fn stderr(&self) -> String {
        self.read(STDERR)
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

/// Runs `body` in a child process, and then `check` in this one.
pub fn with_debug(value: &str, body: impl FnOnce(), check: impl FnOnce(Remains)) {
    let name = format!("wakep-{}-{:?}", process::id(), thread::current().id());
    let remains = Remains(env::temp_dir().join(name));
    let configure = |command: &mut process::Command| {
        fs::create_dir_all(&remains.0).unwrap();
        let stderr = File::create(remains.0.join(STDERR)).unwrap();
        command.env("WAKEP_DEBUG", value).current_dir(&remains.0).stderr(stderr);
    };
    if let Some(output) = child_output(configure, body) {
        assert!(output.status.success(), "{}: {}", output.status, remains.stderr());
        check(remains);
    }
}

/// In the child: waits until it has printed `text` so many times.
#[track_caller]
pub fn await_stderr(text: &str, times: usize) {
    eventually(|| fs::read_to_string(STDERR).unwrap().matches(text).count() >= times);
}
