//! Linux: `membarrier`, a timerfd, and each thread's CPU clock and run state.

use std::fs::File;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence, fence};

use rustix::thread::{MembarrierCommand, Pid, gettid, membarrier};
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};

use crate::clock::Nanos;

const SECOND: Nanos = 1_000_000_000;

/// Whether the kernel, or a sandbox round it, allows `membarrier`. Fixed by `prepare`.
static MEMBARRIER: AtomicBool = AtomicBool::new(false);

/// The first registration takes microseconds while the process has one thread, and about 10 ms once
/// it has more. So it is made as the program is loaded.
#[used]
// SAFETY: the loader calls each entry as a C function. This one only makes a system call.
#[unsafe(link_section = ".init_array")]
static REGISTER_EARLY: extern "C" fn() -> bool = register;

extern "C" fn register() -> bool {
    membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok()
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
    !MEMBARRIER.load(Relaxed) || membarrier(MembarrierCommand::PrivateExpedited).is_ok()
}

/// Setting and clearing it is a system call, but wakes nobody.
pub(crate) struct Alarm(File);

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self(timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?.into()))
    }

    /// Rings once after `delay`, or never. Forgets a ring that nobody has heard.
    pub(crate) fn set(&self, delay: Option<Nanos>) {
        let timespec =
            |span: Nanos| Timespec { tv_sec: span / SECOND, tv_nsec: (span % SECOND) as _ };
        // Zero means never.
        let it_value = timespec(delay.map_or(0, |delay| delay.max(1)));
        let setting = Itimerspec { it_interval: timespec(0), it_value };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &setting).expect("a valid setting");
    }

    pub(crate) fn wait(&self) {
        (&self.0).read_exact(&mut [0; 8]).expect("a timerfd can be read");
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ThreadProbe {
    id: Pid,
    cpu_clock: Option<libc::clockid_t>,
}

impl ThreadProbe {
    pub(crate) fn current() -> Self {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is valid for a write.
        let error = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self { id: gettid(), cpu_clock: (error == 0).then_some(clock) }
    }

    /// The CPU time that the thread has used.
    pub(crate) fn cpu_time(&self) -> Option<Nanos> {
        let mut time = MaybeUninit::uninit();
        // SAFETY: `time` is valid for a write. The clock of a thread that has ended is an error.
        let error = unsafe { libc::clock_gettime(self.cpu_clock?, time.as_mut_ptr()) };
        // SAFETY: a call that succeeds fills `time`.
        let time = (error == 0).then(|| unsafe { time.assume_init() })?;
        Some(time.tv_sec as Nanos * SECOND + time.tv_nsec as Nanos)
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
        let path = format!("/proc/self/task/{}/{name}", self.id.as_raw_nonzero());
        File::open(path).ok()?.read(start).ok()
    }
}

#[allow(clippy::useless_conversion, reason = "a `long` has 32 bits on some systems")]
pub(crate) fn own_sleeps() -> Option<i64> {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: `usage` is valid for a write.
    let error = unsafe { libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr()) };
    // SAFETY: it holds only integers, and began as zeros.
    (error == 0).then(|| unsafe { usage.assume_init() }.ru_nvcsw.into())
}
