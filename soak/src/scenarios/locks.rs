//! Locks under cancellation: they exclude, and nobody waits for ever.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use fastrand::Rng;
use wakep::sync::{Mutex, Notify, OnceCell, RwLock, Semaphore};
use wakep::time::timeout;

use super::{Outcome, crowd, dawdle, gone, moment};

const PERMITS: usize = 3;

struct Shared {
    mutex: Mutex<usize>,
    rw_lock: RwLock<usize>,
    semaphore: Semaphore,
    admitted: AtomicUsize,
    first: OnceCell<usize>,
}

/// Awaits `acquire()`, giving up and starting again at random, sometimes beside a forgotten waiter.
async fn fickle<F: Future>(random: &mut Rng, acquire: impl Fn() -> F) -> F::Output {
    let mut forgotten = pin!(acquire());
    if random.u8(..16) == 0
        && let std::task::Poll::Ready(guard) = futures::poll!(&mut forgotten)
    {
        return guard;
    }
    while random.u8(..4) == 0 {
        if let Ok(guard) = timeout(moment(random, 200), acquire()).await {
            return guard;
        }
    }
    acquire().await
}

/// Adds one in two steps, which loses counts unless the lock excludes.
async fn increment(count: &mut usize, random: &mut Rng) {
    let before = *std::hint::black_box(&mut *count);
    dawdle(random).await;
    *count = before + 1;
}

pub(super) async fn shared_counters(mut random: Rng) -> Outcome {
    let shared = Arc::new(Shared {
        mutex: Mutex::new(0),
        rw_lock: RwLock::new(0),
        semaphore: Semaphore::new(PERMITS),
        admitted: AtomicUsize::new(0),
        first: OnceCell::new(),
    });
    let tasks = random.usize(2..32);
    let turns = 300 / tasks;
    let firsts = crowd(&mut random, tasks, |name, mut random| {
        let shared = shared.clone();
        async move {
            let Shared { mutex, rw_lock, semaphore, admitted, first } = &*shared;
            let random = &mut random;
            let init = async || (dawdle(random).await, name).1;
            let first = *first.get_or_init(init).await;
            for _ in 0..turns {
                increment(&mut *fickle(random, || mutex.lock()).await, random).await;
                increment(&mut *fickle(random, || rw_lock.write()).await, random).await;
                {
                    let reading = fickle(random, || rw_lock.read()).await;
                    dawdle(random).await;
                    assert!(*reading > 0 && rw_lock.try_write().is_err());
                }
                let count = random.usize(1..=PERMITS);
                let _permits =
                    fickle(random, || semaphore.acquire_many(count as u32)).await.map_err(gone)?;
                assert!(admitted.fetch_add(count, SeqCst) + count <= PERMITS);
                let _leave = Leave(admitted, count);
                dawdle(random).await;
            }
            Ok(first)
        }
    })
    .await?;
    assert!(firsts.iter().all(|first| Some(first) == shared.first.get()));
    assert_eq!(*shared.mutex.lock().await, tasks * turns);
    assert_eq!(*shared.rw_lock.read().await, tasks * turns);
    assert_eq!(shared.semaphore.available_permits(), PERMITS);
    Ok(())
}

/// Takes a holder's permits off the count, also if shutdown drops it.
struct Leave<'a>(&'a AtomicUsize, usize);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, SeqCst);
    }
}

/// Tasks in a ring take strict turns, each woken by the one before.
pub(super) async fn notified_turns(mut random: Rng) -> Outcome {
    const RING: usize = 5;
    let shared = Arc::new(([(); RING].map(|()| Notify::new()), AtomicUsize::new(0)));
    shared.0[0].notify_one();
    let ring = crowd(&mut random, RING, |place, mut random| {
        let shared = shared.clone();
        async move {
            let (bells, turn) = &*shared;
            for lap in 0..100 {
                while timeout(moment(&mut random, 5_000), bells[place].notified()).await.is_err() {}
                assert_eq!(turn.fetch_add(1, SeqCst), lap * RING + place);
                dawdle(&mut random).await;
                bells[(place + 1) % RING].notify_one();
            }
            Ok(())
        }
    });
    ring.await.map(drop)
}
