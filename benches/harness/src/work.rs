//! Real computation of a chosen length. It counts steps, not time, so a thread that is off its
//! core makes no progress. `benches/go` has the same loop.

use std::hint::{self, black_box};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use crate::sys;

/// A computation whose answer is known.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    steps: u64,
    answer: u64,
}

impl Work {
    pub(crate) fn new(steps: u64) -> Self {
        Self { steps, answer: xorshift(steps) }
    }

    /// Does the computation.
    ///
    /// # Panics
    ///
    /// If it gets the wrong answer.
    pub fn run(self) {
        assert_eq!(xorshift(self.steps), self.answer);
    }
}

/// Each step needs the last, so no compiler can vectorise or shorten the loop.
#[inline(never)]
fn xorshift(steps: u64) -> u64 {
    let mut x = black_box(1_u64);
    for _ in 0..steps {
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
    }
    black_box(x)
}

/// This machine's steps a microsecond: the best of several tries, as interference only slows one.
pub(crate) fn calibrate() -> f64 {
    /// About a millisecond.
    const STEPS: u64 = 500_000;
    const TRIES: usize = 10;
    let try_once = |_| {
        let start = Instant::now();
        xorshift(STEPS);
        STEPS as f64 / (start.elapsed().as_secs_f64() * 1e6)
    };
    (0..TRIES).map(try_once).fold(0.0, f64::max)
}

/// Spins on two threads until they really run in parallel. After a quiet spell some kernels keep
/// all busy threads on one core for seconds, which would turn a two-core figure into a one-core one.
pub(crate) fn wake_cores() {
    const BOUT: Duration = Duration::from_millis(4);
    const MOST_BOUTS: usize = 250;
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(2)) as u32;
    let awake = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 1..threads {
            // Relaxed: the flag guards no data.
            scope.spawn(|| {
                while !awake.load(Relaxed) {
                    hint::spin_loop()
                }
            });
        }
        _ = (0..MOST_BOUTS).any(|_| {
            let (start, used) = (Instant::now(), sys::cpu_time());
            while start.elapsed() < BOUT {}
            (sys::cpu_time() - used) * 10 >= start.elapsed() * threads * 8
        });
        awake.store(true, Relaxed);
    });
}
