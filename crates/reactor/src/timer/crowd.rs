//! Firing a crowd of timers in groups.
//!
//! Waking a thread costs as much as firing dozens of timers. So while a shard's timers fall due in
//! close succession, its next deadline is put off to the end of a window, which all shards share.
//! A timer that is armed meanwhile, and any timer outside a crowd, keeps its precision.

use crate::Instant;

/// A window is 262 µs, which bounds the delay.
const WINDOW_BITS: u32 = 18;

/// Timers in one window that make a crowd: one each 16 µs, about the cost of a wake-up.
const CROWD: usize = 16;

/// How many timers a shard has lately fired.
#[derive(Default)]
pub(super) struct Crowd {
    window: i64,
    fired: usize,
}

impl Crowd {
    /// Counts the timers `fired` at `now`, and returns when to fire those that are due at `next`.
    pub(super) fn put_off(&mut self, fired: usize, now: Instant, next: Instant) -> Instant {
        let window = now.as_nanos() >> WINDOW_BITS;
        if window != self.window {
            *self = Self { window, fired: 0 };
        }
        self.fired += fired;
        if self.fired < CROWD || next <= now {
            return next;
        }
        next.max(Instant::from_nanos((window + 1) << WINDOW_BITS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fires 1,000 timers that are `gap` nanoseconds apart. Returns the wake-ups and the worst delay.
    fn fire_evenly(gap: i64) -> (usize, i64) {
        let (mut crowd, mut due) = (Crowd::default(), (0..1000).map(|n| n * gap).peekable());
        let (mut now, mut wake_ups, mut delay) = (0, 0, 0);
        while let Some(&first) = due.peek() {
            (wake_ups, delay) = (wake_ups + 1, delay.max(now - first));
            let fired = std::iter::from_fn(|| due.next_if(|&at| at <= now)).count();
            let next = due.peek().copied().map_or(Instant::MAX, Instant::from_nanos);
            now = crowd.put_off(fired, Instant::from_nanos(now), next).as_nanos();
        }
        (wake_ups, delay)
    }

    #[test]
    fn scattered_timers_are_exact() {
        assert_eq!(fire_evenly(20_000), (1000, 0));
    }

    #[test]
    fn a_crowd_fires_in_groups_and_at_most_a_window_late() {
        let (wake_ups, delay) = fire_evenly(5_000);
        assert!(wake_ups < 50 && delay <= 1 << WINDOW_BITS, "{wake_ups} wake-ups, {delay} ns");
    }
}
