//! What the operating system knows about this process and machine.

use std::fs;
use std::time::Duration;

use nix::sys::resource::{Resource, Usage, UsageWho, getrlimit, getrusage, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;

fn usage() -> Usage {
    getrusage(UsageWho::RUSAGE_SELF).expect("a process can read its own usage")
}

/// The user and system time of all the process's threads.
pub fn cpu_time() -> Duration {
    let usage = usage();
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

/// How often the process's threads have gone to sleep.
pub fn sleeps() -> u64 {
    usage().voluntary_context_switches() as u64
}

/// The process's resident memory. Needs [`Linux`](crate::Need::Linux), and panics elsewhere.
pub fn resident_bytes() -> usize {
    status("VmRSS") * 1024
}

/// The process's threads. Needs [`Linux`](crate::Need::Linux), and panics elsewhere.
pub fn threads() -> usize {
    status("Threads")
}

fn status(key: &str) -> usize {
    proc_field("/proc/self/status", key)
        .and_then(|value| value.trim_end_matches(" kB").parse().ok())
        .unwrap_or_else(|| panic!("/proc/self/status has no {key}"))
}

/// The value on the first `key: value` line of a file, if there is one.
pub(crate) fn proc_field(path: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
}

/// Allows as many descriptors as the system does, as Go's runtime does for itself.
pub(crate) fn raise_descriptor_limit() {
    // If this is refused, a workload that needs more fails with the system's own error.
    let _ = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
}

/// Kills a child that has not been waited for, so that its id cannot have been reused.
pub(crate) fn kill_child(id: u32) {
    // It may have just ended by itself.
    let _ = kill(Pid::from_raw(id as i32), Signal::SIGKILL);
}
