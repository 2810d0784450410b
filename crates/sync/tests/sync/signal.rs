//! `Notify`, `oneshot` and `WaitGroup`.

use std::pin::pin;
use std::sync::Arc;
use std::thread;

use wakep_sync::oneshot::error::TryRecvError;
use wakep_sync::{Notify, WaitGroup, oneshot};
use wakep_testkit::time_limit;

use crate::task::{Task, now};

#[test]
fn one_notification_is_stored_and_no_more() {
    let _limit = time_limit();
    let notify = Notify::new();
    notify.notify_one();
    notify.notify_one();
    now(notify.notified());
    Task::parked(notify.notified());
}

#[test]
fn a_notification_goes_to_the_oldest_or_newest_and_is_passed_on() {
    let _limit = time_limit();
    let notify = Notify::new();
    let [a, b, mut c, d] = [(); 4].map(|()| Task::parked(notify.notified()));
    notify.notify_one();
    notify.notify_last();
    drop(a);
    b.finish();
    d.finish();
    assert!(c.poll().is_pending());
    notify.notify_one();
    drop(c);
    now(notify.notified());
}

#[test]
fn notify_waiters_reaches_the_futures_that_exist_and_stores_nothing() {
    let _limit = time_limit();
    let notify = Arc::new(Notify::new());
    let (polled, unpolled) = (Task::parked(notify.notified()), notify.clone().notified_owned());
    notify.notify_waiters();
    polled.finish();
    now(unpolled);
    Task::parked(notify.notified());
}

#[test]
fn an_enabled_future_waits_without_a_poll() {
    let _limit = time_limit();
    let notify = Notify::new();
    let (mut first, mut second) = (pin!(notify.notified()), pin!(notify.notified()));
    assert!(!first.as_mut().enable() && !second.as_mut().enable());
    notify.notify_one();
    notify.notify_one();
    assert!(first.enable());
    now(second);
}

#[test]
fn a_oneshot_delivers_its_message_or_its_senders_end() {
    let _limit = time_limit();
    let (tx, mut rx) = oneshot::channel();
    assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    let recv = Task::parked(&mut rx);
    tx.send(1).unwrap();
    assert_eq!(recv.finish(), Ok(1));
    assert_eq!(rx.try_recv(), Err(TryRecvError::Closed));

    let (tx, rx) = oneshot::channel::<u8>();
    thread::spawn(move || drop(tx));
    assert!(rx.blocking_recv().is_err());
}

#[test]
fn a_oneshot_sender_learns_that_nobody_listens() {
    let _limit = time_limit();
    let (mut tx, rx) = oneshot::channel();
    let closed = Task::parked(tx.closed());
    drop(rx);
    closed.finish();
    assert!(tx.is_closed());
    assert_eq!(tx.send(1), Err(1));

    let (tx, mut rx) = oneshot::channel();
    tx.send(2).unwrap();
    rx.close();
    assert_eq!(rx.try_recv(), Ok(2));
}

#[test]
fn a_group_releases_all_its_waiters_at_zero_and_can_be_reused() {
    let _limit = time_limit();
    let group = WaitGroup::new();
    now(group.wait());
    let (guard, unpolled) = (group.guard(), group.track(async {}));
    let mut waiters = [Task::parked(group.wait()), Task::parked(group.wait())];
    drop(guard);
    assert!(waiters[0].poll().is_pending());
    drop(unpolled);
    let again = group.guard();
    let later = Task::parked(group.wait());
    waiters.into_iter().for_each(Task::finish);
    drop(again);
    later.finish();
}

#[test]
fn a_guard_may_outlive_its_group() {
    let _limit = time_limit();
    let group = WaitGroup::new();
    let guards = [group.guard(), group.guard()];
    assert_eq!(group.len(), 2);
    drop(group);
    for thread in guards.map(|guard| thread::spawn(move || drop(guard))) {
        thread.join().unwrap();
    }
}
