//! The runtime-neutral crates that the docs recommend, with no Tokio runtime in the process.

use futures::future::try_join_all;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;
use wakep::{chan, select, spawn, yield_now};

use crate::run;

#[test]
fn every_watcher_sees_rising_values_up_to_the_last() {
    run(2, async {
        let (tx, rx) = watch::channel(0);
        let watchers = try_join_all(vec![rx; 8].into_iter().map(|mut rx| {
            spawn(async move {
                let mut seen = 0;
                while rx.changed().await.is_ok() {
                    let value = *rx.borrow_and_update();
                    assert!(value > seen);
                    seen = value;
                }
                seen
            })
        }));
        for value in 1..=1_000 {
            tx.send(value).unwrap();
            yield_now().await;
        }
        drop(tx);
        assert_eq!(watchers.await.unwrap(), [1_000; 8]);
    });
}

#[test]
fn every_subscriber_gets_every_broadcast() {
    run(2, async {
        let (tx, _) = broadcast::channel(1_000);
        let subscribers = try_join_all((0..8).map(|_| {
            let mut rx = tx.subscribe();
            spawn(async move {
                for expected in 0..1_000 {
                    assert_eq!(rx.recv().await, Ok(expected));
                }
                rx.recv().await
            })
        }));
        for value in 0..1_000 {
            tx.send(value).unwrap();
            yield_now().await;
        }
        drop(tx);
        assert_eq!(subscribers.await.unwrap(), vec![Err(broadcast::error::RecvError::Closed); 8]);
    });
}

#[test]
fn a_cancelled_token_ends_the_selects_of_its_children_and_no_message_is_lost() {
    run(2, async {
        let (root, (tx, rx)) = (CancellationToken::new(), chan::bounded(0));
        let workers = try_join_all((0..8).map(|_| {
            let (token, rx) = (root.child_token(), rx.clone());
            spawn(async move {
                let mut count = 0;
                loop {
                    select! {
                        () = token.cancelled() => return count,
                        Ok(()) = rx.recv() => count += 1,
                    }
                }
            })
        }));
        for _ in 0..1_000 {
            tx.send(()).await.unwrap();
        }
        root.cancel();
        assert_eq!(workers.await.unwrap().iter().sum::<usize>(), 1_000);
    });
}
