//! Timers fire, and never early.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use fastrand::Rng;
use wakep::time::{Instant, interval, sleep, sleep_until, timeout, timeout_at};

use super::{Outcome, crowd, dawdle, moment};

const HOUR: Duration = Duration::from_secs(3600);

pub(super) async fn never_early(mut random: Rng) -> Outcome {
    let sleepers = crowd(&mut random, 100, |_, mut random| async move {
        for _ in 0..5 {
            let span = moment(&mut random, 4_000) + Duration::from_micros(1);
            let deadline = Instant::now() + span;
            match random.u8(..5) {
                0 => sleep_until(deadline).await,
                1 => assert!(timeout_at(deadline, pending::<()>()).await.is_err()),
                2 => assert!(timeout(HOUR, sleep(span)).await.is_ok()),
                3 => {
                    let mut timer = pin!(sleep(HOUR));
                    assert!(futures::poll!(&mut timer).is_pending());
                    dawdle(&mut random).await;
                    timer.as_mut().reset(deadline);
                    timer.await;
                }
                _ => {
                    let mut ticks = interval(span);
                    ticks.tick().await;
                    ticks.tick().await;
                }
            }
            assert!(Instant::now() >= deadline);
        }
        Ok(())
    });
    sleepers.await.map(drop)
}
