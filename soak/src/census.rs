//! Counts of what must come back to its baseline.

use std::alloc::System;
use std::fs;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// What may stay allocated however long the soak: parking_lot's table, which follows the most
/// threads that there have been, and crossbeam's garbage, which is freed late.
const SLACK_BYTES: usize = 512 << 10;

static TOKENS: AtomicIsize = AtomicIsize::new(0);

/// Carried by tasks and messages, to show that each is dropped exactly once.
#[derive(Debug)]
pub(crate) struct Token(());

impl Token {
    pub(crate) fn new() -> Self {
        TOKENS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TOKENS.fetch_sub(1, SeqCst);
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Census {
    tokens: isize,
    threads: usize,
    descriptors: usize,
    live_bytes: usize,
}

impl Census {
    pub(crate) fn take() -> Self {
        let entries = |path| fs::read_dir(path).expect("/proc can be read").count();
        let heap = ALLOCATOR.stats();
        Self {
            tokens: TOKENS.load(SeqCst),
            threads: entries("/proc/self/task"),
            descriptors: entries("/proc/self/fd"),
            live_bytes: heap.bytes_allocated.saturating_sub(heap.bytes_deallocated),
        }
    }

    pub(crate) fn is_back_at(&self, baseline: &Self) -> bool {
        self.tokens == 0
            && self.threads <= baseline.threads
            && self.descriptors <= baseline.descriptors
            && self.live_bytes <= baseline.live_bytes + SLACK_BYTES
    }
}
