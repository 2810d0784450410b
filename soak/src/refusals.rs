//! Makes the kernel refuse threads and descriptors for moments at a time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use fastrand::Rng;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, Uid, getrlimit, getuid, setrlimit};

const NOBODY: u32 = 65_534;

/// Stops being root, whom the limit on threads does not bind. Call it before any thread starts.
pub(crate) fn prepare() {
    if getuid().is_root() {
        rustix::thread::set_thread_uid(Uid::from_raw(NOBODY)).expect("root can become anyone");
    }
    let refused = without(Resource::Nproc, || thread::Builder::new().spawn(|| ()).is_err());
    assert!(refused, "the limit on threads has no effect here");
}

fn without<T>(resource: Resource, work: impl FnOnce() -> T) -> T {
    let allowed = getrlimit(resource);
    setrlimit(resource, Rlimit { current: Some(0), ..allowed }).expect("a limit can be lowered");
    let output = work();
    setrlimit(resource, allowed).expect("a soft limit can be restored");
    output
}

/// Runs `work` while refusals come and go.
pub(crate) fn during<T>(mut random: Rng, work: impl FnOnce() -> T) -> T {
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let pause = |micros| finished.recv_timeout(Duration::from_micros(micros));
            while pause(random.u64(..10_000)) == Err(RecvTimeoutError::Timeout) {
                let resource = if random.bool() { Resource::Nproc } else { Resource::Nofile };
                _ = without(resource, || pause(random.u64(..5_000)));
            }
        });
        let _working = working;
        work()
    })
}

/// Whether an error is a refusal, with the operating system's code intact.
pub(crate) fn caused(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::AGAIN))
}
