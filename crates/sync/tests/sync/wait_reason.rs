//! Every wait tells task dumps what it is for.

use std::time::Duration;

use wakep_context::wait::{self, WaitReason};
use wakep_sync::chan::bounded;
use wakep_sync::{Mutex, Notify, OnceCell, RwLock, Semaphore, WaitGroup, oneshot};

use crate::task::{Task, now};

fn reason_of(future: impl Future) -> WaitReason {
    wait::note(WaitReason::Io);
    let _task = Task::parked(future);
    wait::take()
}

#[test]
fn each_wait_notes_its_reason() {
    let _limit = wakep_testkit::time_limit();
    let hour = Duration::from_secs(3600);
    for capacity in [0, 1] {
        let (tx, rx) = bounded(capacity);
        assert_eq!(reason_of(rx.recv()), WaitReason::ChannelReceive);
        assert_eq!(reason_of(rx.recv_timeout(hour)), WaitReason::ChannelReceive);
        assert_eq!(
            reason_of(async {
                select! { _ = rx.recv() => {} }
            }),
            WaitReason::Select
        );
        let _ = tx.try_send(());
        assert_eq!(reason_of(tx.send(())), WaitReason::ChannelSend);
        assert_eq!(reason_of(tx.send_timeout((), hour)), WaitReason::ChannelSend);
    }
    let (_tx, rx) = oneshot::channel::<()>();
    assert_eq!(reason_of(rx), WaitReason::ChannelReceive);

    let (mutex, rwlock, cell) = (Mutex::new(()), RwLock::new(()), OnceCell::<()>::new());
    let group = WaitGroup::new();
    let initialising = Task::parked(cell.get_or_init(std::future::pending));
    let _held = (now(mutex.lock()), now(rwlock.write()), group.guard(), initialising);
    assert_eq!(reason_of(mutex.lock()), WaitReason::Lock);
    assert_eq!(reason_of(rwlock.read()), WaitReason::Lock);
    assert_eq!(reason_of(Semaphore::new(0).acquire()), WaitReason::Lock);
    assert_eq!(reason_of(cell.get_or_init(async || ())), WaitReason::Lock);
    assert_eq!(reason_of(group.wait()), WaitReason::WaitGroup);
    assert_eq!(reason_of(Notify::new().notified()), WaitReason::Notify);
}
