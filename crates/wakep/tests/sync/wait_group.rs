//! A wait group counts a task from its spawn to its end, however that comes.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use wakep::sync::WaitGroup;
use wakep::time::sleep;
use wakep::{Runtime, yield_now};

use crate::{HOUR, run};

#[test]
fn a_wait_ends_after_a_panic_and_after_an_abort_before_the_first_poll() {
    run(1, async {
        let (group, alive) = (WaitGroup::new(), Arc::new(()));
        for _ in 0..3 {
            let token = Arc::clone(&alive);
            let unpolled = group.spawn(async move { unreachable!("{token:?} was polled") });
            unpolled.abort();
            let panics = group.spawn(async { panic!("in a child") });
            let parked = group.spawn(sleep(HOUR));
            assert_eq!(group.len(), 3);
            group.spawn(async move { parked.abort() });
            group.wait().await;
            assert_eq!((group.len(), Arc::strong_count(&alive)), (0, 1));
            assert!(unpolled.await.is_err_and(|error| error.is_cancelled()));
            assert!(panics.await.is_err_and(|error| error.is_panic()));
        }
    });
}

#[test]
fn a_wait_covers_the_tasks_that_its_tasks_spawn() {
    static LEAVES: AtomicUsize = AtomicUsize::new(0);
    fn branch(group: &WaitGroup, depth: u32) {
        let inner = group.clone();
        group.spawn(async move {
            yield_now().await;
            match depth {
                0 => _ = LEAVES.fetch_add(1, SeqCst),
                _ => (0..2).for_each(|_| branch(&inner, depth - 1)),
            }
        });
    }
    run(2, async {
        let group = WaitGroup::new();
        for round in 1..=50 {
            branch(&group, 6);
            group.wait().await;
            assert_eq!(LEAVES.load(SeqCst), round * 64);
        }
    });
}

#[test]
fn a_plain_threads_wait_ends_when_the_runtime_does() {
    let _limit = wakep_testkit::time_limit();
    let (runtime, group) = (Runtime::new().unwrap(), WaitGroup::new());
    runtime.block_on(async { drop(group.spawn(sleep(HOUR))) });
    assert_eq!(group.len(), 1);
    std::thread::scope(|scope| {
        scope.spawn(|| group.wait_blocking());
        drop(runtime);
    });
    assert!(group.is_empty());
}
