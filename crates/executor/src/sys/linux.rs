//! Linux: `membarrier`, a timerfd, and each thread's CPU clock and run state.

use std::fs::File;
use std::io::Read;
use std::sync::Once;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence, fence};

use wakep_sys::thread;
use wakep_sys::time::Clock;
pub(crate) use wakep_sys::time::TimerFd as Alarm;

use crate::clock::Nanos;

/// Whether the kernel, or a sandbox round it, allows `membarrier`. Fixed by `prepare`.
static MEMBARRIER: AtomicBool = AtomicBool::new(false);

/// The first registration takes microseconds while the process has one thread, and about 10 ms once
/// it has more. So it is made as the program is loaded.
#[used]
// SAFETY: the loader calls each entry as a C function. This one only makes a system call.
#[unsafe(link_section = ".init_array")]
static REGISTER_EARLY: extern "C" fn() -> bool = register;

extern "C" fn register() -> bool {
    thread::register_for_barriers().is_ok()
}

/// Must return before any thread uses the fences. It asks again, as `main` may have entered a sandbox.
pub(crate) fn prepare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| MEMBARRIER.store(register(), Relaxed));
}

#[inline]
#[cfg_attr(all(test, wakep_loom), allow(dead_code))]
pub(crate) fn light_fence() {
    if MEMBARRIER.load(Relaxed) { compiler_fence(SeqCst) } else { fence(SeqCst) }
}

#[cfg_attr(all(test, wakep_loom), allow(dead_code))]
pub(crate) fn heavy_fence() -> bool {
    fence(SeqCst);
    // A sandbox that was entered since `prepare` can refuse.
    !MEMBARRIER.load(Relaxed) || thread::barrier().is_ok()
}

#[derive(Clone, Copy)]
pub(crate) struct ThreadProbe {
    id: i32,
    cpu_clock: Option<Clock>,
}

impl ThreadProbe {
    pub(crate) fn current() -> Self {
        Self { id: thread::id(), cpu_clock: thread::cpu_clock() }
    }

    /// The CPU time that the thread has used.
    pub(crate) fn cpu_time(&self) -> Option<Nanos> {
        self.cpu_clock?.read()
    }

    /// The time that the thread has waited for a core, until it last got one.
    pub(crate) fn core_wait(&self) -> Option<Nanos> {
        // Three numbers of at most 20 digits: time on a core, time waiting, and turns.
        let mut line = [0; 64];
        let length = self.read_proc("schedstat", &mut line)?;
        str::from_utf8(&line[..length]).ok()?.split(' ').nth(1)?.parse().ok()
    }

    /// Whether the thread sleeps in the kernel, rather than runs, waits for a core or is stopped.
    pub(crate) fn is_asleep(&self) -> Option<bool> {
        // "id (name) state ...": the name has at most 15 bytes, and only numbers follow the state.
        let mut head = [0; 64];
        let length = self.read_proc("stat", &mut head)?;
        let name_end = head[..length].iter().rposition(|&byte| byte == b')')?;
        head.get(name_end + 2).map(|state| matches!(state, b'S' | b'D'))
    }

    /// Reads the start of one of the thread's files in `/proc`, and returns its length.
    fn read_proc(&self, name: &str, start: &mut [u8]) -> Option<usize> {
        let path = format!("/proc/self/task/{}/{name}", self.id);
        File::open(path).ok()?.read(start).ok()
    }
}

pub(crate) fn own_sleeps() -> Option<i64> {
    thread::sleeps().ok()
}
