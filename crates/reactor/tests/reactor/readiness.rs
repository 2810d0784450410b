use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::task::{Context, Poll, Waker};

use wakep_reactor::{ClockKind, Interest, wake_all};
use wakep_testkit::time_limit;

use crate::{Here, Wakes, reactor, turn};

type Source = wakep_reactor::Source<UnixStream, Here>;

fn pair() -> (Source, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    ours.set_nonblocking(true).unwrap();
    (Source::new(ours, Interest::READABLE).unwrap(), theirs)
}

fn read(source: &Source, waker: &Waker) -> Poll<io::Result<usize>> {
    source.poll_read_with(&mut Context::from_waker(waker), |mut io| io.read(&mut [0; 64]))
}

#[test]
fn a_source_joins_the_reactor_only_to_wait_and_leaves_when_dropped() {
    let _limit = time_limit();
    let (reactor, (source, mut peer)) = (reactor(ClockKind::Real), pair());
    peer.write_all(b"x").unwrap();
    assert!(read(&source, Waker::noop()).is_ready());
    assert_eq!((reactor.sources(), reactor.has_io_waiters()), (0, false));
    assert!(read(&source, Waker::noop()).is_pending());
    assert_eq!((reactor.sources(), reactor.has_io_waiters()), (1, true));
    drop(source);
    assert_eq!(reactor.sources(), 0);
}

#[test]
fn events_between_a_failed_read_and_the_clearing_keep_it_ready() {
    let _limit = time_limit();
    for events in [1, 256, 65_536] {
        let (reactor, (source, mut peer)) = (reactor(ClockKind::Real), pair());
        source.register().unwrap();
        let failed = source.try_io(Interest::READABLE, |mut io| {
            let failure = io.read(&mut [0]);
            for left in (0..events).rev() {
                peer.write_all(b"x").unwrap();
                turn(&reactor);
                if left > 0 {
                    io.read_exact(&mut [0]).unwrap();
                }
            }
            failure
        });
        assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::WouldBlock);
        assert!(matches!(read(&source, Waker::noop()), Poll::Ready(Ok(1))), "after {events}");
    }
}

#[test]
fn the_latest_poll_and_every_waiter_are_woken() {
    let _limit = time_limit();
    let (reactor, (source, mut peer)) = (reactor(ClockKind::Real), pair());
    let [replaced, latest, waiting, withdrawn] = [(); 4].map(|()| Wakes::new());
    assert!(read(&source, &replaced.1).is_pending() && read(&source, &latest.1).is_pending());
    let wait = |waker: &Waker| {
        let mut waiter = source.waiter(Interest::READABLE);
        assert!(waiter.poll_ready(&mut Context::from_waker(waker)).is_pending());
        waiter
    };
    let _waiters: Vec<_> = (0..20).map(|_| wait(&waiting.1)).collect();
    drop(wait(&withdrawn.1));
    peer.write_all(b"x").unwrap();
    turn(&reactor);
    let counts = [replaced, latest, waiting, withdrawn].map(|(wakes, _)| wakes.count());
    assert_eq!(counts, [0, 1, 20, 0]);
}

#[test]
fn closing_wakes_waiters_with_an_error_that_says_why() {
    let _limit = time_limit();
    let (reactor, (source, _peer)) = (reactor(ClockKind::Real), pair());
    let (wakes, waker) = Wakes::new();
    assert!(read(&source, &waker).is_pending());
    let mut wakers = Vec::new();
    reactor.close(&mut wakers);
    wake_all(&mut wakers);
    assert_eq!(wakes.count(), 1);
    let (newcomer, _peer) = pair();
    for source in [source, newcomer] {
        let Poll::Ready(Err(error)) = read(&source, &waker) else { panic!("no error") };
        assert!(error.to_string().contains("shut down"), "{error}");
    }
}

#[test]
fn a_waker_whose_destructor_uses_the_same_source_does_not_deadlock() {
    struct Reentrant(std::sync::Arc<Source>);
    impl std::task::Wake for Reentrant {
        fn wake(self: std::sync::Arc<Self>) {
            unreachable!("nothing is ever sent");
        }
    }
    impl Drop for Reentrant {
        fn drop(&mut self) {
            assert!(read(&self.0, Waker::noop()).is_pending());
        }
    }
    let _limit = time_limit();
    let (_reactor, (source, _peer)) = (reactor(ClockKind::Real), pair());
    let source = std::sync::Arc::new(source);
    assert!(read(&source, &std::sync::Arc::new(Reentrant(source.clone())).into()).is_pending());
    assert!(read(&source, Waker::noop()).is_pending());
    assert_eq!(std::sync::Arc::strong_count(&source), 1);
}

#[test]
fn a_reader_that_later_runs_out_of_room_is_woken_for_both_directions() {
    let _limit = time_limit();
    let (reactor, (source, mut peer)) = (reactor(ClockKind::Real), pair());
    let source = Source::new(source.into_inner(), Interest::READABLE | Interest::WRITABLE).unwrap();
    let ((reads, reader), (writes, writer)) = (Wakes::new(), Wakes::new());
    assert!(read(&source, &reader).is_pending());
    let (cx, mut sent) = (&mut Context::from_waker(&writer), 0);
    while let Poll::Ready(count) = source.poll_write_with(cx, |mut io| io.write(&[0; 4096])) {
        sent += count.unwrap();
    }
    peer.read_exact(&mut vec![0; sent]).unwrap();
    peer.write_all(b"x").unwrap();
    turn(&reactor);
    assert_eq!((reads.count(), writes.count(), reactor.sources()), (1, 1, 1));
}
