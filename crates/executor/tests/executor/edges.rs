//! Destructors, guards and loads that do awkward but safe things.

use std::future::pending;
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, thread};

use wakep::{Runtime, spawn};
use wakep_testkit::{eventually, in_child_process, time_limit};

use crate::support::{Count, OnDrop, in_task, ms, runtime};

#[track_caller]
fn assert_shuts_down(runtime: Runtime) {
    let (done, is_done) = mpsc::channel();
    thread::spawn(move || (drop(runtime), done.send(())));
    is_done.recv_timeout(ms(30_000)).expect("the runtime's drop hangs");
}

fn park_with(runtime: &Runtime, guard: impl Send + 'static) {
    runtime.spawn(async move { (pending::<()>().await, guard).0 });
}

#[test]
fn in_shutdown_a_destructor_may_block_on_a_timer() {
    let runtime = runtime(1);
    park_with(&runtime, OnDrop(|| wakep::block_on(wakep::time::sleep(ms(1)))));
    eventually(|| runtime.handle().metrics().total.polls >= 1);
    assert_shuts_down(runtime);
}

#[test]
fn in_shutdown_a_destructor_may_block_on_another_tasks_handle() {
    let runtime = runtime(1);
    // Whichever parent is dropped first, its child has not been.
    let mut child = runtime.spawn(pending::<()>());
    let (give, given) = mpsc::channel::<wakep::JoinHandle<()>>();
    park_with(&runtime, OnDrop(move || _ = wakep::block_on(given.recv().unwrap())));
    park_with(&runtime, OnDrop(move || _ = wakep::block_on(&mut child)));
    give.send(runtime.spawn(pending())).unwrap();
    eventually(|| runtime.handle().metrics().total.polls >= 4);
    assert_shuts_down(runtime);
}

/// A runtime whose only pool thread is busy until the runtime closes.
fn runtime_with_a_full_pool() -> Runtime {
    let runtime = Runtime::builder().procs(1).max_blocking_threads(1).build().unwrap();
    let (handle, (started, has_started)) = (runtime.handle().clone(), mpsc::channel());
    runtime.spawn_blocking(move || {
        started.send(()).unwrap();
        eventually(|| futures::task::Spawn::status(&handle).is_err());
        thread::sleep(ms(200));
    });
    has_started.recv().unwrap();
    runtime
}

#[test]
fn a_cancelled_jobs_destructor_may_submit_a_job_under_a_lock() {
    let (runtime, lock) = (runtime_with_a_full_pool(), Arc::new(Mutex::new(())));
    for lock in [lock.clone(), lock] {
        let guard = OnDrop(move || {
            let _held = lock.lock().unwrap();
            wakep::spawn_blocking(|| ());
        });
        runtime.spawn_blocking(|| drop(guard));
    }
    assert_shuts_down(runtime);
}

#[test]
fn queued_jobs_whose_destructors_submit_jobs_are_cancelled_in_a_flat_loop() {
    in_child_process(|| {
        let runtime = runtime_with_a_full_pool();
        for _ in 0..20_000 {
            let guard = OnDrop(|| _ = wakep::spawn_blocking(|| ()));
            runtime.spawn_blocking(|| drop(guard));
        }
    });
}

#[test]
fn a_job_that_drops_guards_out_of_order_does_not_outlive_its_scheduler() {
    in_child_process(|| {
        let (own, other) = (runtime(1), runtime(1));
        let (handle, (started, has_started)) = (other.handle().clone(), mpsc::channel());
        let job = own.spawn_blocking(move || {
            // A tuple drops its first field first.
            drop((handle.enter(), handle.enter()));
            started.send(()).unwrap();
            thread::sleep(ms(1000));
            panic!("expected");
        });
        _ = has_started.recv();
        own.shutdown_background();
        eventually(|| job.is_finished());
    });
}

#[test]
fn guards_dropped_out_of_order_in_one_task_do_not_move_other_tasks_spawns() {
    let _limit = time_limit();
    let (own, other) = (crate::support::strict_runtime(1), runtime(1));
    let handle = other.handle().clone();
    _ = own.block_on(own.spawn(async move { drop((handle.enter(), handle.enter())) }));
    drop(other);
    in_task(&own, async { spawn(async {}).await }).expect("its runtime is open");
}

#[cfg(target_os = "linux")]
#[test]
fn a_thread_refused_to_a_pool_thread_is_asked_for_again() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    in_child_process(|| {
        const STACK: usize = 1 << 30;
        // The second job must be queued before the resting thread has woken for the first.
        for _ in 0..5 {
            let runtime = Runtime::builder().procs(1).thread_stack_size(STACK).build().unwrap();
            runtime.block_on(runtime.spawn_blocking(|| ())).unwrap();
            thread::sleep(ms(50));
            let status = fs::read_to_string("/proc/self/statm").unwrap();
            let used = status.split(' ').next().unwrap().parse::<u64>().unwrap() * 4096;
            let allowed = getrlimit(Resource::As);
            let tight = Rlimit { current: Some(used + STACK as u64 / 2), ..allowed };
            setrlimit(Resource::As, tight).unwrap();
            let (sender, receiver) = mpsc::channel();
            let first = runtime.spawn_blocking(move || receiver.recv_timeout(ms(30_000)));
            runtime.spawn_blocking(move || sender.send(()));
            thread::sleep(ms(50));
            setrlimit(Resource::As, allowed).unwrap();
            runtime.block_on(first).unwrap().expect("the second job never got a thread");
        }
    });
}

#[cfg(unix)]
#[test]
fn a_ping_pong_over_a_socket_does_not_starve_the_timers_of_an_idle_p() {
    use futures::{AsyncReadExt, AsyncWriteExt};
    let _limit = time_limit();
    let (runtime, trips) = (runtime(2), Count::default());
    let (near, far) = wakep::net::UnixStream::pair().unwrap();
    for (mut stream, serves) in [(near, true), (far, false)] {
        let trips = trips.clone();
        runtime.spawn(async move {
            if serves {
                stream.write_all(&[0]).await.unwrap();
            }
            while stream.read(&mut [0; 8]).await.is_ok() && stream.write_all(&[0]).await.is_ok() {
                trips.bump();
            }
        });
    }
    // Plain threads take the timer shards in turn.
    let tickers: Vec<_> = (0..2)
        .map(|_| {
            let (handle, trips) = (runtime.handle().clone(), trips.clone());
            thread::spawn(move || {
                let messages_in_a_sleep = |_| {
                    let before = trips.get();
                    handle.block_on(async { wakep::time::sleep(ms(2)).await });
                    trips.get() - before
                };
                (0..300).map(messages_in_a_sleep).max().unwrap()
            })
        })
        .collect();
    let most = tickers.into_iter().map(|ticker| ticker.join().unwrap()).max().unwrap();
    assert!(most < trips.get() / 4, "{most} of {} messages went by in one sleep", trips.get());
}
