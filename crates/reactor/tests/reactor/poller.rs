use std::pin::pin;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread;
use std::time::Duration;

use wakep_reactor::{ClockKind, Instant, wake_all};
use wakep_testkit::time_limit;

use crate::{Timer, Wakes, reactor, turn};

#[test]
fn one_thread_polls_at_a_time() {
    let _limit = time_limit();
    let reactor = reactor(ClockKind::Real);
    let poller = reactor.try_poller();
    assert!(poller.is_some() && reactor.try_poller().is_none());
    drop(poller);
    assert!(reactor.try_poller().is_some());
}

#[test]
fn a_non_blocking_poll_does_not_swallow_an_interrupt() {
    let _limit = time_limit();
    let reactor = reactor(ClockKind::Real);
    reactor.interrupt();
    reactor.try_poller().unwrap().poll(&mut Vec::new());
    assert_eq!(turn(&reactor), 0);
}

#[test]
fn an_earlier_timer_shortens_the_sleep_of_another_thread() {
    let _limit = time_limit();
    let reactor = reactor(ClockKind::Real);
    let mut far = pin!(Timer::after(Duration::from_secs(3600)));
    assert!(far.as_mut().poll(Waker::noop()).is_pending());
    for round in 0..200 {
        thread::scope(|scope| {
            let poller = scope.spawn(|| while turn(&reactor) == 0 {});
            thread::sleep(Duration::from_micros(round));
            let mut near = pin!(Timer::after(Duration::from_micros(50)));
            assert!(near.as_mut().poll(Waker::noop()).is_pending());
            poller.join().unwrap();
            assert!(near.has_fired() && Instant::now() >= near.deadline());
        });
    }
}

#[test]
fn cancelled_timers_cost_one_wake_up_and_a_distant_one_no_more() {
    let _limit = time_limit();
    let reactor = reactor(ClockKind::Real);
    for milliseconds in 2..50 {
        assert!(
            pin!(Timer::after(Duration::from_millis(milliseconds)))
                .poll(Waker::noop())
                .is_pending()
        );
    }
    let mut timer = pin!(Timer::after(Duration::from_millis(300)));
    assert!(timer.as_mut().poll(Waker::noop()).is_pending());
    let in_vain = (0..).take_while(|_| turn(&reactor) == 0).count();
    assert!(in_vain <= 1, "{in_vain} wake-ups");
}

#[cfg(target_os = "linux")]
#[test]
fn closing_frees_the_descriptors_once_the_poller_has_left() {
    wakep_testkit::in_child_process(|| {
        let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let before = open();
        let reactor = reactor(ClockKind::Real);
        let mut poller = reactor.try_poller().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| poller.wait(&mut Vec::new()));
            reactor.close(&mut Vec::new());
        });
        poller.wait(&mut Vec::new());
        assert!(open() > before);
        drop(poller);
        assert_eq!(open(), before);
        assert!(reactor.try_poller().is_none());
    });
}

#[test]
fn a_waker_that_panics_does_not_stop_the_others() {
    struct Panics;
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic!("on purpose");
        }
    }
    let _limit = time_limit();
    let (wakes, waker) = Wakes::new();
    let mut wakers = vec![waker.clone(), Arc::new(Panics).into(), waker];
    wake_all(&mut wakers);
    assert_eq!((wakes.count(), wakers.len()), (2, 0));
}
