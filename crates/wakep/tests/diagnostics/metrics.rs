//! `Handle::metrics`.

use std::sync::mpsc;
use std::thread;

use wakep::Runtime;
use wakep::net::TcpListener;
use wakep::time::sleep;
use wakep_testkit::{eventually, time_limit};

use crate::support::*;

#[test]
fn polls_and_parks_are_counted_for_each_p() {
    let (_limit, runtime) = (time_limit(), runtime(3));
    let yielder = || async {
        for _ in 0..9 {
            wakep::yield_now().await;
        }
    };
    let tasks: Vec<_> = (0..100).map(|_| runtime.spawn(yielder())).collect();
    tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap());
    eventually(|| {
        let metrics = runtime.handle().metrics();
        metrics.idle_procs == 3 && metrics.idle_threads == metrics.threads
    });
    let metrics = runtime.handle().metrics();
    assert_eq!((metrics.procs.len(), metrics.total.polls, metrics.live_tasks), (3, 1000, 0));
    assert_eq!(metrics.procs.iter().map(|one| one.polls).sum::<u64>(), 1000);
    assert!(metrics.total.parks > 0 && metrics.threads >= 3, "{metrics:?}");
}

#[test]
fn timers_sources_and_live_tasks_rise_and_fall() {
    let (_limit, runtime) = (time_limit(), runtime(2));
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut tasks: Vec<_> = (0..50).map(|_| runtime.spawn(async { sleep(HOUR).await })).collect();
    tasks.push(runtime.spawn(async move { drop(listener.accept().await) }));
    let figures = || {
        let metrics = runtime.handle().metrics();
        (metrics.total.timers, metrics.io_sources, metrics.live_tasks)
    };
    eventually(|| figures() == (50, 1, 51));
    tasks.iter().for_each(|task| task.abort());
    eventually(|| figures() == (0, 0, 0));
}

#[test]
fn queues_show_their_depths() {
    let builder = Runtime::builder().procs(1).max_handoff_threads(0).max_blocking_threads(2);
    let (_limit, runtime, gate) = (time_limit(), builder.build().unwrap(), Gate::default());
    let stuck = gate.stuck();
    runtime.spawn(async {
        (0..7).for_each(|_| drop(wakep::spawn(async {})));
        stuck.await;
    });
    eventually(|| runtime.handle().metrics().procs[0].queue_depth == 7);
    (0..4).for_each(|_| drop(runtime.spawn(async {})));
    (0..5).for_each(|_| drop(runtime.spawn_blocking(gate.blocker())));
    eventually(|| runtime.handle().metrics().blocking_queue_depth == 3);
    let metrics = runtime.handle().metrics();
    assert_eq!((metrics.total.queue_depth, metrics.global_queue_depth), (7, 4));
    assert_eq!((metrics.blocking_threads, metrics.idle_blocking_threads), (2, 0));
    assert_eq!((metrics.live_tasks, metrics.idle_procs), (12, 0));
}

#[test]
fn a_steal_is_counted() {
    let runtime = Runtime::builder().procs(2).max_handoff_threads(0).build().unwrap();
    let (_limit, (done, heard)) = (time_limit(), mpsc::channel());
    let parent = runtime.spawn(async move {
        wakep::spawn(async move { done.send(()) });
        heard.recv()
    });
    runtime.block_on(parent).unwrap().unwrap();
    assert_eq!(runtime.handle().metrics().total.steals, 1);
}

#[test]
fn handoffs_are_counted_by_spawn_site() {
    let (_limit, runtime, gate) = (time_limit(), runtime(1), Gate::default());
    let (_, line) = ([(); 3].map(|()| runtime.spawn(gate.stuck())), line!());
    eventually(|| {
        runtime.spawn(async {});
        runtime.handle().metrics().detached_threads == 3
    });
    thread::sleep(millis(50));
    drop(gate);
    eventually(|| runtime.handle().metrics().detached_threads == 0);
    let metrics = runtime.handle().metrics();
    let worst = metrics.handoffs[0];
    assert_eq!((worst.site.line(), worst.count(), worst.announced), (line, 3, 0));
    assert!(worst.longest >= millis(50) && worst.total >= millis(150), "{worst:?}");
    assert_eq!(
        metrics.total.handoffs,
        metrics.handoffs.iter().map(|site| site.count()).sum::<u64>()
    );
}
