//! The `futures` crate's combinators and executors.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::channel::mpsc;
use futures::executor::LocalPool;
use futures::future::{self, Either};
use futures::stream::{self, FuturesUnordered};
use futures::task::{LocalSpawnExt, SpawnExt};
use futures::{AsyncReadExt, AsyncWriteExt, FutureExt, SinkExt, StreamExt};
use wakep::time::sleep;
use wakep_testkit::time_limit;

use crate::support::{connected_pair, run};

const MOMENT: Duration = Duration::from_millis(1);

#[test]
fn combinators_compose_tasks_timers_and_channels() {
    run(async {
        let never = sleep(Duration::MAX).boxed();
        let first = future::select(never, wakep::spawn(async { 7 })).await;
        assert!(matches!(first, Either::Right((Ok(7), _))));

        let shared = sleep(MOMENT).map(|()| 1).shared();
        let tasks = (0..10).map(|_| wakep::spawn(shared.clone()));
        assert_eq!(future::try_join_all(tasks).await.unwrap(), [1; 10]);

        let (mut sender, receiver) = mpsc::channel(0);
        wakep::spawn(async move { sender.send_all(&mut stream::iter(0..100).map(Ok)).await });
        let doubled = receiver.map(|n| sleep(MOMENT).map(move |()| n * 2)).buffered(16);
        assert!(doubled.collect::<Vec<_>>().await.into_iter().eq((0..200).step_by(2)));
    });
}

#[test]
fn futures_unordered_finishes_far_more_timers_and_tasks_than_a_budget() {
    const EACH: u64 = 10_000;
    run(async {
        let timers = (0..EACH).map(|n| sleep(MOMENT).map(move |()| n).left_future());
        let tasks = (0..EACH).map(|n| wakep::spawn(async move { n }).map(Result::unwrap));
        let all: FuturesUnordered<_> = timers.chain(tasks.map(FutureExt::right_future)).collect();
        assert_eq!(all.fold(0, async |sum, n| sum + n).await, EACH * (EACH - 1));
    });
}

#[test]
fn a_local_pool_runs_tasks_that_are_not_send_on_wakep_sockets_and_timers() {
    let _limit = time_limit();
    let mut pool = LocalPool::new();
    let (mut client, mut server) = pool.run_until(connected_pair());
    let received = Rc::new(RefCell::new(String::new()));
    let inbox = received.clone();
    let read = async move {
        let mut text = String::new();
        server.read_to_string(&mut text).await.unwrap();
        inbox.replace(text);
    };
    let write = async move {
        sleep(MOMENT).await;
        client.write_all(b"hello").await.unwrap();
    };
    pool.spawner().spawn_local(read).unwrap();
    pool.spawner().spawn_local(write).unwrap();
    pool.run();
    assert_eq!(*received.borrow(), "hello");
}

#[test]
fn a_handle_is_a_spawner() {
    let _limit = time_limit();
    let runtime = wakep::Runtime::builder().procs(3).build().unwrap();
    let procs = runtime.handle().spawn_with_handle(async { wakep::Handle::current().procs() });
    assert_eq!(futures::executor::block_on(procs.unwrap()), 3);
}
