use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use futures::future::{Either, select};
use futures::poll;
use wakep::Runtime;
use wakep::time::{
    Duration, Instant, MissedTickBehavior, interval, interval_at, sleep, sleep_until, timeout,
    timeout_at,
};
use wakep_testkit::{in_child_process, time_limit};

use crate::run;

const MILLISECOND: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);

fn paused<T>(test: impl Future<Output = T>) -> T {
    let _limit = time_limit();
    Runtime::builder().procs(2).start_paused(true).build().unwrap().block_on(test)
}

async fn always_ready() {
    loop {
        sleep(Duration::ZERO).await;
    }
}

#[test]
fn sleeps_are_never_early() {
    run(async {
        let sleepers = (0..500u64).map(|n| {
            wakep::spawn(async move {
                let (start, duration) =
                    (std::time::Instant::now(), Duration::from_nanos(n * n * 80));
                sleep(duration).await;
                assert!(start.elapsed() >= duration);
                sleep_until((start + 2 * duration).into()).await;
                assert!(start.elapsed() >= 2 * duration);
            })
        });
        futures::future::try_join_all(sleepers).await.unwrap();
    });
}

#[test]
fn huge_durations_neither_panic_nor_fire() {
    run(async {
        for huge in [Duration::MAX, Duration::MAX / 10, Duration::from_millis(1 << 36)] {
            assert!(timeout(MILLISECOND, sleep(huge)).await.is_err());
            assert_eq!(timeout(huge, sleep(MILLISECOND)).await, Ok(()));
            for missed in
                [MissedTickBehavior::Burst, MissedTickBehavior::Delay, MissedTickBehavior::Skip]
            {
                let mut ticker = interval_at(Instant::now() - 10 * MILLISECOND, huge);
                ticker.set_missed_tick_behavior(missed);
                ticker.tick().await;
                assert!(timeout(MILLISECOND, ticker.tick()).await.is_err());
                ticker.reset_after(huge);
                assert!(poll!(pin!(ticker.tick())).is_pending());
            }
            let mut timer = pin!(sleep(Duration::ZERO));
            timer.as_mut().reset(Instant::now() + huge);
            assert!(timeout(MILLISECOND, &mut timer).await.is_err() && !timer.is_elapsed());
        }
    });
}

#[test]
fn a_deadline_that_has_passed_is_ready_at_once_and_loses_to_a_ready_future() {
    run(async {
        assert!(poll!(pin!(sleep(Duration::ZERO))).is_ready());
        assert!(poll!(pin!(sleep_until(Instant::now() - Duration::MAX))).is_ready());
        assert_eq!(timeout_at(Instant::now() - HOUR, async { 1 }).await, Ok(1));
        let elapsed = timeout(Duration::ZERO, pending::<()>()).await.unwrap_err();
        assert_eq!(std::io::Error::from(elapsed).kind(), std::io::ErrorKind::TimedOut);
    });
}

#[test]
#[should_panic = "period must be more than zero"]
fn an_interval_refuses_a_zero_period() {
    let _limit = time_limit();
    interval(Duration::ZERO);
}

#[test]
fn a_reset_wakes_the_waiting_task_at_the_new_deadline_without_another_poll() {
    paused(async {
        for (old, new) in [(9, 2), (2, 9), (9, 0)] {
            let (start, mut timer) = (Instant::now(), pin!(sleep(old * HOUR)));
            let mut reset = false;
            poll_fn(|cx| {
                let poll = timer.as_mut().poll(cx);
                if !std::mem::replace(&mut reset, true) {
                    timer.as_mut().reset(start + new * HOUR);
                }
                poll
            })
            .await;
            assert_eq!(start.elapsed(), new * HOUR);
        }
    });
}

#[test]
fn missed_ticks_burst_delay_or_skip() {
    use MissedTickBehavior::{Burst, Delay, Skip};
    for (missed, expected) in
        [(Burst, [35, 35, 35, 40]), (Delay, [35, 45, 55, 65]), (Skip, [35, 40, 50, 60])]
    {
        paused(async {
            let (start, mut ticker) = (Instant::now(), interval(10 * MILLISECOND));
            ticker.set_missed_tick_behavior(missed);
            ticker.tick().await;
            sleep(35 * MILLISECOND).await;
            for milliseconds in expected {
                ticker.tick().await;
                assert_eq!(start.elapsed(), milliseconds * MILLISECOND, "{missed:?}");
            }
        });
    }
}

#[test]
fn a_timeout_fires_round_and_beside_an_endless_ready_loop() {
    run(async {
        assert!(timeout(5 * MILLISECOND, always_ready()).await.is_err());
        let (busy, beside) = (pin!(always_ready()), pin!(timeout(MILLISECOND, pending::<()>())));
        assert!(matches!(select(busy, beside).await, Either::Right((Err(_), _))));
    });
}

#[test]
fn a_loop_of_expired_timeouts_lets_other_tasks_run() {
    run(async {
        let other = wakep::spawn(async {});
        while !other.is_finished() {
            timeout(Duration::ZERO, pending::<()>()).await.unwrap_err();
        }
    });
}

#[test]
fn cancelled_timeouts_leave_no_timer_behind() {
    let _limit = time_limit();
    let runtime = Runtime::builder().procs(4).build().unwrap();
    let tasks = (0..8).map(|_| {
        runtime.spawn(async {
            for _ in 0..125_000 {
                assert!(poll!(pin!(timeout(HOUR, pending::<()>()))).is_pending());
            }
        })
    });
    runtime.block_on(futures::future::try_join_all(tasks)).unwrap();
    let deadline = async { wakep_executor::with_reactor(|reactor, _| reactor.exact_deadline()) };
    assert_eq!(runtime.block_on(deadline), None);
}

#[test]
fn timers_work_under_another_executor_and_outlive_their_runtime() {
    let _limit = time_limit();
    let mut timer = pin!(sleep(50 * MILLISECOND));
    let runtime = Runtime::builder().procs(1).build().unwrap();
    let _ = runtime.block_on(async { poll!(&mut timer) });
    drop(runtime);
    futures::executor::block_on(&mut timer);
    assert!(timer.is_elapsed());
}

#[test]
fn a_timer_whose_waker_panics_harms_no_other() {
    struct Panics;
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic!("on purpose");
        }
    }
    run(async {
        for _ in 0..3 {
            let (waker, mut timer) = (Waker::from(Arc::new(Panics)), pin!(sleep(MILLISECOND)));
            assert!(timer.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
            sleep(2 * MILLISECOND).await;
            timer.await;
        }
    });
}

#[test]
fn a_thread_local_destructor_can_drop_and_await_timers() {
    struct Sleeps(std::pin::Pin<Box<wakep::time::Sleep>>);
    impl Drop for Sleeps {
        fn drop(&mut self) {
            self.0.as_mut().reset(Instant::now() + HOUR);
            wakep::block_on(sleep(MILLISECOND));
        }
    }
    thread_local!(static LOCAL: std::cell::RefCell<Sleeps> = Sleeps(Box::pin(sleep(HOUR))).into());
    in_child_process(|| {
        let arm = |local: &mut Sleeps| wakep::block_on(async { poll!(&mut local.0).is_pending() });
        assert!(std::thread::spawn(move || LOCAL.with_borrow_mut(arm)).join().unwrap());
    });
}
