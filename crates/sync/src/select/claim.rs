//! The flag that lets exactly one arm of a `select!` take effect.
//!
//! Only a rendezvous needs it, since only there does a peer complete a parked operation. The
//! select's parked arms share one claim, which is in one of these states:
//!
//! | State | Meaning | Left by |
//! |---|---|---|
//! | `HELD` | the select is polling, or has ended | the select, to `OPEN`; a peer, to `MISSED` |
//! | `MISSED` | held, and a peer has given up on an arm | the select, to `OPEN` |
//! | `OPEN` | the select is parked | the select, to `HELD`; a peer, to won |
//! | won, with an arm | a peer has completed that arm | the select, to `HELD` |
//!
//! A peer that cannot win removes the arm from the channel's list. No wake-up is lost, because the
//! select polls all its arms again: the winner wakes it, or it sees `MISSED` and wakes itself.
//!
//! The claim publishes no data, so its operations are relaxed. A peer changes it under the
//! channel's lock, and a parked arm takes that lock to learn what became of it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use crate::shim::AtomicUsize;

const OPEN: usize = usize::MAX;
const HELD: usize = usize::MAX - 1;
const MISSED: usize = usize::MAX - 2;

/// One of the constants above, or the index of the arm that was won.
pub(super) struct Claim(AtomicUsize);

impl Claim {
    /// Keeps peers off, and returns the arm that one has won.
    #[inline]
    pub(super) fn hold(&self) -> Option<usize> {
        Some(self.0.swap(HELD, Relaxed)).filter(|&state| state < MISSED)
    }

    /// Lets peers in, and returns whether one was turned away.
    #[inline]
    pub(super) fn open(&self) -> bool {
        self.0.swap(OPEN, Relaxed) == MISSED
    }
}

/// A select's own reference to its claim, which is made when the first rendezvous parks.
#[derive(Default)]
pub(super) struct LazyClaim(OnceLock<Arc<Claim>>);

impl LazyClaim {
    #[inline]
    pub(super) fn get(&self) -> Option<&Arc<Claim>> {
        self.0.get()
    }

    /// Only call this while the select is polling.
    #[inline]
    pub(super) fn stake(&self, arm: usize) -> Stake {
        let claim = self.0.get_or_init(|| Arc::new(Claim(AtomicUsize::new(HELD))));
        Stake { claim: Arc::clone(claim), arm }
    }
}

impl Drop for LazyClaim {
    /// Keeps peers off the borrowed arms of a cancelled select.
    #[inline]
    fn drop(&mut self) {
        if let Some(claim) = self.get() {
            claim.0.store(HELD, Relaxed);
        }
    }
}

/// A parked arm's share in a claim.
pub(crate) struct Stake {
    claim: Arc<Claim>,
    pub(super) arm: usize,
}

impl Stake {
    #[inline]
    pub(super) fn is_in(&self, claim: &LazyClaim) -> bool {
        claim.get().is_some_and(|claim| Arc::ptr_eq(claim, &self.claim))
    }

    /// Tries to make this arm the one that takes effect. Either way the caller must unlist it.
    #[inline]
    pub(crate) fn win(&self) -> bool {
        let next = |state| match state {
            OPEN => Some(self.arm),
            HELD => Some(MISSED),
            _ => None,
        };
        self.claim.0.fetch_update(Relaxed, Relaxed, next) == Ok(OPEN)
    }
}
