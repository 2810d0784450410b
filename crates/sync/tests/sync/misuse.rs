//! Forgotten futures, and destructors that come back, panic or run as a thread exits.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Wake, Waker};
use std::thread;

use futures::{SinkExt, StreamExt};
use wakep_sync::chan::{Sender, bounded};
use wakep_sync::{Mutex, Notify, RwLock, Semaphore, WaitGroup, oneshot};
use wakep_testkit::time_limit;

use crate::task::{Task, now};

/// Like `mem::forget`, but leaves the value where a leak checker can reach it.
fn forget<T>(value: T) {
    static FORGOTTEN: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
    FORGOTTEN.lock().unwrap().push(Box::into_raw(Box::new(value)).addr());
}

/// Polls a future that may move, then overwrites and frees its memory with no destructor run.
fn park_and_erase<F: Future + Unpin>(future: F) {
    let mut memory = Box::new(std::mem::MaybeUninit::uninit());
    assert!(
        Pin::new(memory.write(future)).poll(&mut Context::from_waker(Waker::noop())).is_pending()
    );
    **std::hint::black_box(&mut memory) = std::mem::MaybeUninit::zeroed();
}

#[test]
fn a_channel_works_on_after_its_futures_are_forgotten() {
    let _limit = time_limit();
    for capacity in [0, 1] {
        let (tx, rx) = bounded(capacity);
        park_and_erase(rx.recv());
        forget(Task::parked(async {
            select! { _ = rx.recv() => {}, _ = rx.recv() => {} }
        }));
        let live = Task::parked(rx.recv());
        tx.try_send(String::from("a")).unwrap();
        assert_eq!(live.finish_eventually().unwrap(), "a");

        let (tx, rx) = bounded(capacity);
        assert_eq!(tx.try_send("a").is_ok(), capacity == 1);
        park_and_erase(tx.send("b"));
        // A forgotten offer stands; a forgotten buffered send never happens.
        assert_eq!(rx.try_recv().unwrap(), ["b", "a"][capacity]);
        assert!(rx.try_recv().is_err());
    }
}

#[test]
fn locks_work_on_and_can_move_after_their_futures_are_forgotten() {
    let _limit = time_limit();
    let all = Box::new((
        Mutex::new(1),
        RwLock::new(2),
        Semaphore::new(1),
        Notify::new(),
        WaitGroup::new(),
    ));
    let held = (now(all.0.lock()), now(all.1.read()), now(all.2.acquire()), all.4.guard());
    for _ in 0..2 {
        forget((
            Task::parked(all.0.lock()),
            Task::parked(all.1.write()),
            Task::parked(all.2.acquire()),
        ));
        park_and_erase(all.3.notified());
        park_and_erase(all.4.wait());
    }
    drop(held);
    let (mutex, rwlock, semaphore, notify, group) = *{ all };
    assert_eq!((*mutex.blocking_lock(), *rwlock.blocking_read()), (1, 2));
    assert!(futures::executor::block_on(semaphore.acquire()).is_ok());
    notify.notify_waiters();
    now(group.wait());
}

/// A waker that calls back when it is woken or dropped.
struct Callback<F: Fn()>(F);

impl<F: Fn()> Wake for Callback<F> {
    fn wake(self: Arc<Self>) {}
}

impl<F: Fn()> Drop for Callback<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Parks futures of `wait` with wakers that run `reenter`, then has one waker replaced, one
/// cancelled and one woken by `release`.
fn survives_reentry<F: Future>(
    wait: impl Fn() -> F,
    release: impl FnOnce(),
    reenter: impl Fn() + Clone + Send + Sync + 'static,
) {
    let calls = Arc::new(AtomicUsize::new(0));
    let park = |future: Pin<&mut F>| {
        let (reenter, calls) = (reenter.clone(), Arc::clone(&calls));
        let waker = Waker::from(Arc::new(Callback(move || {
            reenter();
            calls.fetch_add(1, SeqCst);
        })));
        assert!(future.poll(&mut Context::from_waker(&waker)).is_pending());
    };
    let mut kept = pin!(wait());
    park(kept.as_mut());
    park(kept.as_mut());
    park(pin!(wait()));
    release();
    assert_eq!(calls.load(SeqCst), 3);
}

#[test]
fn a_wakers_destructor_may_use_the_same_primitive() {
    let _limit = time_limit();
    let park = |future: Pin<&mut dyn Future<Output = ()>>| {
        let _ = future.poll(&mut Context::from_waker(Waker::noop()));
    };
    for capacity in [0, 1] {
        let (tx, rx) = bounded(capacity);
        let (other_tx, other_rx) = (tx.clone(), rx.clone());
        let reenter = move || park(pin!(async { _ = other_rx.recv().await }));
        survives_reentry(|| rx.recv(), || tx.try_send(1).unwrap(), reenter);
        let _ = rx.try_recv();
        while tx.try_send(2).is_ok() {}
        let reenter = move || park(pin!(async { _ = other_tx.send(3).await }));
        survives_reentry(|| tx.send(4), || _ = rx.try_recv().unwrap(), reenter);
    }

    let all = Arc::new((Mutex::new(()), Notify::new(), WaitGroup::new()));
    let (held, guard) = (now(all.0.lock()), all.2.guard());
    let other = Arc::clone(&all);
    let reenter = move || {
        park(pin!(async { drop(other.0.lock().await) }));
        park(pin!(other.1.notified()));
        park(pin!(other.2.wait()));
    };
    survives_reentry(|| all.0.lock(), || drop(held), reenter.clone());
    survives_reentry(|| all.1.notified(), || all.1.notify_one(), reenter.clone());
    survives_reentry(|| all.2.wait(), || drop(guard), reenter);
}

#[test]
fn a_messages_destructor_may_use_its_channel() {
    struct Echo(Sender<Option<Echo>>, #[allow(dead_code)] Arc<()>);
    impl Drop for Echo {
        fn drop(&mut self) {
            let _ = (self.0.try_send(None), self.0.len(), self.0.close());
        }
    }
    let _limit = time_limit();
    for capacity in [0, 1] {
        let ((tx, rx), alive) = (bounded(capacity), Arc::new(()));
        let echo = || Some(Echo(tx.clone(), Arc::clone(&alive)));
        let recv = Task::parked(rx.recv());
        assert!(tx.try_send(echo()).is_ok());
        drop(recv);
        drop(Task::parked(tx.send(echo())));
        drop(rx);
        assert_eq!(Arc::strong_count(&alive), 1);
    }
}

/// A waker that panics when it is woken.
struct Bomb;

impl Wake for Bomb {
    fn wake(self: Arc<Self>) {
        panic!("in a waker");
    }
}

#[test]
fn a_panic_in_one_destructor_or_waker_costs_the_others_nothing() {
    let _limit = time_limit();
    let ((tx, rx), alive) = (bounded::<Box<dyn Send>>(9), Arc::new(()));
    tx.try_send(Box::new(Callback(|| panic!("in a destructor")))).unwrap();
    tx.try_send(Box::new(Arc::clone(&alive))).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| drop(rx))).is_err());
    assert_eq!(Arc::strong_count(&alive), 1);

    let (tx, rx) = bounded::<()>(1);
    let mut first = ManuallyDrop::new(rx.recv());
    let _ = Pin::new(&mut *first).poll(&mut Context::from_waker(&Arc::new(Bomb).into()));
    let second = Task::parked(rx.recv());
    assert!(tx.close());
    assert!(second.finish().is_err());
}

#[test]
fn a_senders_waker_that_panics_costs_the_receiver_no_message() {
    let _limit = time_limit();
    for capacity in [0, 1] {
        let (tx, rx) = bounded(capacity);
        (0..capacity).for_each(|_| tx.try_send(7).unwrap());
        let (mut send, waker) = (tx.send(7), Arc::new(Bomb).into());
        assert!(Pin::new(&mut send).poll(&mut Context::from_waker(&waker)).is_pending());
        assert_eq!(rx.try_recv(), Ok(7));
    }
}

#[test]
fn a_handle_is_counted_out_though_the_waker_that_it_passes_its_turn_to_panics() {
    fn park_with_bomb(future: &mut (impl Future + Unpin)) {
        let waker = Arc::new(Bomb).into();
        assert!(Pin::new(future).poll(&mut Context::from_waker(&waker)).is_pending());
    }
    let _limit = time_limit();
    let (tx, rx) = bounded(1);
    let (mut sink, mut stream) = (tx.clone(), rx.clone());

    let mut recv = rx.recv();
    drop(Task::parked(stream.next()));
    park_with_bomb(&mut recv);
    tx.try_send(1).unwrap();
    drop(stream);

    let mut send = tx.send(3);
    drop(Task::parked(SinkExt::send(&mut sink, 2)));
    park_with_bomb(&mut send);
    rx.try_recv().unwrap();
    drop(sink);

    assert_eq!((tx.sender_count(), tx.receiver_count()), (1, 1));
}

#[test]
fn a_waker_that_panics_as_a_lock_is_taken_leaves_it_free() {
    let _limit = time_limit();
    let mutex = Mutex::new(());
    let held = now(mutex.lock());
    let (_first, mut second) = (Task::parked(mutex.lock()), pin!(mutex.lock()));
    let waker = Waker::from(Arc::new(Callback(|| panic!("in a waker's destructor"))));
    assert!(second.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    drop((waker, held));
    let _ = catch_unwind(AssertUnwindSafe(|| drop(now(second))));
    assert!(mutex.try_lock().is_ok());
}

#[test]
fn a_send_that_is_polled_after_its_end_strands_no_receiver() {
    let _limit = time_limit();
    let (tx, rx) = bounded(0);
    let (first, mut send) = (Task::parked(rx.recv()), tx.send(1));
    assert_eq!((now(&mut send), first.finish()), (Ok(()), Ok(1)));
    let second = Task::parked(rx.recv());
    assert!(catch_unwind(AssertUnwindSafe(|| now(&mut send))).is_err());
    tx.try_send(2).unwrap();
    assert_eq!(second.finish(), Ok(2));
}

#[test]
fn a_thread_locals_destructor_may_block_select_and_drop_handles() {
    thread_local! {
        static BEFORE: RefCell<Option<Box<dyn Send>>> = const { RefCell::new(None) };
        static AFTER: RefCell<Option<Box<dyn Send>>> = const { RefCell::new(None) };
    }
    let _limit = time_limit();
    let (tx, rx) = bounded(0);
    let (reply_tx, reply) = oneshot::channel::<()>();
    let farewell = |tx: Sender<u8>| {
        Box::new(Callback(move || {
            now(async {
                select! { _ = std::future::ready(()) => {}, _ = std::future::ready(()) => {} }
            });
            tx.send_blocking(1).unwrap();
        }))
    };
    // One is registered before this crate's own thread-locals and one after, whichever goes first.
    let thread = thread::spawn(move || {
        BEFORE.set(Some(Box::new((farewell(tx.clone()), reply_tx))));
        let (_idle_tx, idle) = bounded::<()>(0);
        let _ = idle.recv_blocking_timeout(std::time::Duration::ZERO);
        AFTER.set(Some(farewell(tx)));
    });
    let slow_recv = || {
        thread::sleep(std::time::Duration::from_millis(5));
        rx.recv_blocking().ok()
    };
    assert_eq!(Vec::from_iter(std::iter::from_fn(slow_recv)), [1, 1]);
    assert!(reply.blocking_recv().is_err());
    thread.join().unwrap();
}
