//! Spawning, joining, aborting and panicking.

use std::future::pending;
use std::panic;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use fastrand::Rng;
use futures::future::BoxFuture;
use wakep::sync::WaitGroup;
use wakep::{Handle, spawn, spawn_blocking};

use super::{Outcome, dawdle};
use crate::census::Token;

const DEPTH: u32 = 5;
const FAN_OUT: usize = 4;

wakep::task_local! {
    static LEVEL: u32;
}

/// Each leaf of a tree runs exactly once, beside siblings that are aborted or panic.
pub(super) async fn tree(random: Rng) -> Outcome {
    let runs = Arc::new(AtomicUsize::new(0));
    let leaves = node(random, DEPTH, runs.clone()).await?;
    assert_eq!((leaves, runs.load(SeqCst)), (FAN_OUT.pow(DEPTH), leaves));
    Ok(())
}

fn node(mut random: Rng, level: u32, runs: Arc<AtomicUsize>) -> BoxFuture<'static, Outcome<usize>> {
    let token = Token::new();
    Box::pin(LEVEL.scope(level, async move {
        let _token = token;
        dawdle(&mut random).await;
        assert_eq!(LEVEL.get(), level);
        if level == 0 {
            runs.fetch_add(1, SeqCst);
            return Ok(1);
        }
        let children = [(); FAN_OUT].map(|()| spawn(node(random.fork(), level - 1, runs.clone())));
        let doomed = spawn(doom(random.fork(), Token::new()));
        dawdle(&mut random).await;
        doomed.abort();
        assert!(doomed.await.is_err());
        let mut leaves = 0;
        for child in children {
            leaves += child.await??;
        }
        Ok(leaves)
    }))
}

async fn doom(mut random: Rng, _token: Token) {
    dawdle(&mut random).await;
    if random.u8(..16) == 0 {
        // This skips the panic hook, which would end the soak.
        panic::resume_unwind(Box::new(Token::new()));
    }
    pending().await
}

/// A group that tasks and pool threads fill is empty only once all its tasks have been dropped.
pub(super) async fn group(mut random: Rng) -> Outcome {
    let (group, held) = (WaitGroup::new(), Arc::new(()));
    for _ in 0..3 {
        let fill = |mut random: Rng| {
            let (group, held) = (group.clone(), held.clone());
            move || {
                for (mut random, held) in (0..200).map(|_| (random.fork(), held.clone())) {
                    group.spawn(async move { (dawdle(&mut random).await, drop(held)) });
                }
            }
        };
        let job = spawn_blocking(fill(random.fork()));
        fill(random.fork())();
        job.await?;
        group.wait().await;
        assert_eq!(Arc::strong_count(&held), 1);
    }
    Ok(())
}

/// Diagnostics can be read at any moment.
pub(super) async fn observed(mut random: Rng) -> Outcome {
    for _ in 0..5 {
        let handle = Handle::current();
        assert_eq!(handle.metrics().procs.len(), handle.procs());
        assert!(handle.dump().to_string().contains("running"), "this task is in the dump");
        dawdle(&mut random).await;
    }
    Ok(())
}
