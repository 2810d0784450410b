//! Whether spinning for one lock has lately paid.
//!
//! It pays if the holder is running on another core. It never does if the holder has awaited and is
//! queued behind the spinner.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

/// After repeated failures, one wait in so many still spins, to notice a change.
const MAX_INTERVAL: u16 = 1024;

/// Updates may race, which only makes a spin come early or late.
pub(super) struct SpinRecord {
    /// Doubles with each failure, and halves with each success.
    interval: AtomicU16,
    /// Waits that go straight to sleep before the next spin.
    skips: AtomicU16,
}

impl SpinRecord {
    pub(super) const fn new() -> Self {
        Self { interval: AtomicU16::new(1), skips: AtomicU16::new(0) }
    }

    pub(super) fn may_spin(&self) -> bool {
        let left = self.skips.load(Relaxed).checked_sub(1);
        left.inspect(|&left| self.skips.store(left, Relaxed)).is_none()
    }

    pub(super) fn note_success(&self) {
        self.interval.store(self.interval.load(Relaxed).div_ceil(2), Relaxed);
    }

    pub(super) fn note_failure(&self) {
        let interval = self.interval.load(Relaxed);
        self.skips.store(interval - 1, Relaxed);
        self.interval.store(MAX_INTERVAL.min(2 * interval), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_make_spins_rare_and_successes_bring_them_back() {
        let record = SpinRecord::new();
        let spins = |note: fn(&SpinRecord)| {
            (0..10_000).filter(|_| record.may_spin()).inspect(|_| note(&record)).count()
        };
        assert!((10..25).contains(&spins(SpinRecord::note_failure)));
        assert!(spins(SpinRecord::note_success) > 10_000 - usize::from(MAX_INTERVAL));
    }
}
