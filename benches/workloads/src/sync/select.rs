//! One task that receives from several channels.

use wakep_benches_harness::{Measured, Metric, Params, Suite, Workload};

use super::channel::{Channel, Small, pipe};
use super::triangle;
use crate::runtime::Executor;

/// A `select!` over `N` receivers of this kind of channel.
pub trait Select<const N: usize>: Channel {
    /// Receives `count` messages, each from any that has one, and sums them.
    fn sum(receivers: [Self::Rx<Small>; N], count: usize) -> impl Future<Output = usize> + Send;
}

/// Implements [`Select`] for two and for eight receivers, with the given macro.
#[macro_export]
macro_rules! select_with {
    ($channel:ty, $select:path) => {
        $crate::select_with!($channel, $select, 2: a b);
        $crate::select_with!($channel, $select, 8: a b c d e f g h);
    };
    ($channel:ty, $select:path, $count:literal: $($rx:ident)*) => {
        impl $crate::sync::select::Select<$count> for $channel {
            #[allow(unused_mut, reason = "only some receivers need it")]
            async fn sum(
                [$(mut $rx),*]: [Self::Rx<$crate::sync::channel::Small>; $count],
                count: usize,
            ) -> usize {
                use $select as select;
                let mut sum = 0;
                for _ in 0..count {
                    sum += select! { $(message = $rx.recv() => message.unwrap()[0],)* };
                }
                sum
            }
        }
    };
}

/// Enters the channel `C` on the executor `R`.
pub fn enter<R: Executor, C: Select<2> + Select<8>>(suite: &mut Suite, name: &'static str) {
    for capacity in [0, 16] {
        suite.add(workload(2, capacity), name, run::<R, C, 2>);
        suite.add(workload(8, capacity), name, run::<R, C, 8>);
    }
}

fn workload(channels: usize, capacity: usize) -> Workload {
    let method = format!(
        "One task selects over {channels} channels of capacity {capacity} (1 where there is no \
         rendezvous), each fed by a task."
    );
    Workload::new("channels", format!("select-{channels}-{capacity}"), method)
        .count(50_000)
        .arg("channels", channels)
        .arg("capacity", capacity)
        .go("selectOver")
        .metric(Metric::TIME)
        .target("go", 1.5)
}

fn run<R: Executor, C: Select<N>, const N: usize>(params: &Params) -> Measured {
    let (executor, capacity) = (R::start(params), params.arg("capacity"));
    let each = params.count.div_ceil(N);
    params.time_rounds(|| {
        executor.run(async move {
            // Each sender is kept in its task's output, so that no channel closes early.
            let mut feeders = Vec::new();
            let receivers = std::array::from_fn(|_| {
                let (mut tx, rx) = pipe::<C>(capacity);
                feeders.push(R::spawn(async move {
                    for number in 1..=each {
                        assert!(C::send(&mut tx, [number]).await.is_ok());
                    }
                    tx
                }));
                rx
            });
            assert_eq!(C::sum(receivers, N * each).await, N * triangle(each));
            for feeder in feeders {
                feeder.await;
            }
            N * each
        })
    })
}
