//! Shared timing for workloads that are not a race to finish.

use std::thread;
use std::time::Duration;

/// Longer than any run.
pub const FOREVER: Duration = Duration::from_secs(3600);

/// Waits until a runtime with nothing to do has parked all its threads.
pub fn settle() {
    thread::sleep(Duration::from_millis(20));
}
