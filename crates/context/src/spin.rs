//! Spinning before a sleep, only where it has lately paid.
//!
//! Waking a thread costs both sides several microseconds, so a short spin wins when the answer
//! comes fast, and burns CPU when it does not. Each thread keeps its own record.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The longest spin: about what a sleep and a wake-up cost together.
const LIMIT: Duration = Duration::from_micros(25);

/// After repeated failures, one wait in two to this power still spins, to notice a change.
const MAX_FAILURES: u8 = 7;

/// Pause instructions between two looks, so that a spinner does not hog the line it watches.
const PAUSES: u32 = 4;

#[derive(Clone, Copy)]
struct Record {
    /// Rises with each spin that ran out, and falls with each that paid.
    failures: u8,
    /// Waits that go straight to sleep before the next spin.
    skips: u8,
}

thread_local! {
    static RECORD: Cell<Record> = const { Cell::new(Record { failures: 0, skips: 0 }) };
}

/// Calls `look` with the time until it finds something or spinning stops being worth it.
///
/// Returns `None` at once, without a look, if this thread's recent spins were in vain.
pub fn until<T>(look: impl FnMut(Instant) -> Option<T>) -> Option<T> {
    until_judged(look, |_| true)
}

/// Like [`until`], but a find for which `paid` is false counts as a spin in vain.
pub fn until_judged<T>(
    mut look: impl FnMut(Instant) -> Option<T>,
    paid: impl FnOnce(&T) -> bool,
) -> Option<T> {
    let Record { failures, skips } = RECORD.get();
    if skips > 0 {
        RECORD.set(Record { failures, skips: skips - 1 });
        return None;
    }
    let in_vain = Record { failures: MAX_FAILURES.min(failures + 1), skips: (1 << failures) - 1 };
    let start = Instant::now();
    let mut now = start;
    while now - start < LIMIT {
        if let Some(found) = look(now) {
            RECORD.set(if paid(&found) {
                Record { failures: failures / 2, skips: 0 }
            } else {
                in_vain
            });
            return Some(found);
        }
        (0..PAUSES).for_each(|_| std::hint::spin_loop());
        now = Instant::now();
    }
    RECORD.set(in_vain);
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spinning_in_vain_becomes_rare_and_resumes_once_it_pays() {
        let spins = (0..1000).filter(|_| {
            let mut looked = false;
            until(|_| {
                looked = true;
                None::<()>
            });
            looked
        });
        assert!((1..20).contains(&spins.count()));
        assert!((0..200).any(|_| until(|_| Some(())).is_some()));
        assert_eq!(until(|_| Some(1)), Some(1));
    }

    #[test]
    fn finds_that_do_not_pay_make_spinning_rare() {
        let finds = (0..1000).filter_map(|_| until_judged(|_| Some(()), |()| false));
        assert!((1..20).contains(&finds.count()));
    }
}
