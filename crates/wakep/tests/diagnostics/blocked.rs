//! `blocked=` and `Builder::on_blocked`.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use wakep::Runtime;
use wakep::runtime::{BlockedCause, BlockedPoll};
use wakep_testkit::time_limit;

use crate::child::{await_stderr, with_debug};
use crate::support::*;

fn reporting(threshold: Duration) -> (Runtime, Receiver<BlockedPoll>) {
    let (sender, reports) = mpsc::channel();
    let report = move |poll: &BlockedPoll| _ = sender.send(poll.clone());
    (Runtime::builder().procs(2).on_blocked(threshold, report).build().unwrap(), reports)
}

/// The cause that this system is expected to find.
fn found(cause: BlockedCause) -> BlockedCause {
    if cfg!(target_os = "linux") { cause } else { BlockedCause::Unknown }
}

#[test]
fn the_callback_tells_sleeping_from_computing() {
    let (_limit, (runtime, reports)) = (time_limit(), reporting(millis(20)));
    let _inside = runtime.enter();
    let works: [(_, fn(Duration)); 3] = [
        (BlockedCause::Computed, compute),
        (BlockedCause::Slept, thread::sleep),
        (BlockedCause::Computed, compute),
    ];
    for (cause, work) in works {
        let (task, line) = (spawn_named("slow", async move { work(millis(60)) }), line!());
        let poll = reports.iter().find(|poll| !poll.ongoing).unwrap();
        assert_eq!((poll.id, poll.name.as_deref()), (task.id(), Some("slow")));
        assert_eq!((poll.site.line(), poll.cause), (line, found(cause)));
        assert!(poll.duration >= millis(60), "{poll}");
    }
}

#[test]
fn each_long_poll_is_reported_and_no_short_one() {
    let (_limit, (runtime, reports)) = (time_limit(), reporting(millis(20)));
    let long = runtime.spawn(async {
        for _ in 0..4 {
            thread::sleep(millis(25));
            wakep::time::sleep(millis(30)).await;
        }
    });
    let id = long.id();
    (0..1000).for_each(|_| drop(runtime.spawn(wakep::yield_now())));
    runtime.block_on(long).unwrap();
    drop(runtime);
    let polls: Vec<_> = reports.try_iter().filter(|poll| !poll.ongoing).collect();
    assert!(polls.iter().filter(|poll| poll.id == id).count() >= 4, "{polls:?}");
    // A loaded machine makes a few more long.
    assert!(polls.len() < 100 && polls.iter().all(|poll| poll.duration > millis(20)), "{polls:?}");
}

#[test]
fn a_stuck_poll_is_reported_once_before_its_end_and_once_at_it() {
    let (_limit, (runtime, reports)) = (time_limit(), reporting(millis(200)));
    let (_inside, gate) = (runtime.enter(), Gate::default());
    let stuck = gate.stuck();
    spawn_named("stuck", async {
        wakep::yield_now().await;
        stuck.await;
    });
    let mut long = reports.iter().filter(|poll| poll.cause != BlockedCause::Preempted);
    let early = long.next().unwrap();
    assert_eq!((early.ongoing, early.name.as_deref()), (true, Some("stuck")));
    assert_eq!(early.cause, found(BlockedCause::Slept));
    thread::sleep(millis(300));
    drop(gate);
    let late = long.next().unwrap();
    assert!(!late.ongoing && late.duration >= early.duration + millis(300), "{late}");
}

#[test]
fn a_callback_that_panics_is_called_again() {
    let (_limit, (sender, calls)) = (time_limit(), mpsc::channel());
    let builder = Runtime::builder().on_blocked(millis(1), move |_| {
        _ = sender.send(());
        panic!("the callback fails");
    });
    let runtime = builder.build().unwrap();
    for _ in 0..2 {
        runtime.spawn(async { thread::sleep(millis(5)) });
        calls.recv().unwrap();
    }
}

#[test]
fn a_threshold_of_zero_is_refused() {
    let error = Runtime::builder().on_blocked(Duration::ZERO, |_| {}).build().unwrap_err();
    assert!(error.to_string().contains("on_blocked"), "{error}");
}

#[test]
fn stderr_gets_the_name_site_and_cause() {
    #[wakep::main(procs = 2)]
    async fn main() {
        spawn_named(ODD_NAME, async { thread::sleep(millis(60)) }).await.unwrap();
        spawn_named("cruncher", async { compute(millis(60)) }).await.unwrap();
    }
    with_debug("blocked=20", main, |child| {
        let stderr = child.stderr();
        assert_tame(&stderr);
        for (name, cause) in [("FORGED", BlockedCause::Slept), ("cruncher", BlockedCause::Computed)]
        {
            let line = stderr.lines().rfind(|line| line.contains(name)).expect(&stderr);
            assert!(line.starts_with("wakep: blocked: task "), "{line}");
            assert!(line.contains(&format!(", spawned at {}:", file!())), "{line}");
            assert!(line.contains(&format!(", {} for ", found(cause))), "{line}");
        }
    });
}

#[test]
fn stderr_gets_few_lines_that_account_for_every_poll() {
    #[wakep::main(procs = 2)]
    async fn main() {
        let nap = |_| wakep::spawn(async { thread::sleep(millis(20)) });
        for task in (0..100).map(nap).collect::<Vec<_>>() {
            task.await.unwrap();
        }
        // Lets the last poll end, which has woken this one.
        thread::sleep(millis(50));
    }
    let start = Instant::now();
    with_debug("blocked=5", main, |child| {
        let stderr = child.stderr();
        let polls = |line: &str| line.split(' ').nth(2).unwrap().parse().unwrap_or(1);
        let ended = stderr.lines().filter(|it| !it.ends_with("ended") && !it.ends_with("so far"));
        assert_eq!(ended.map(polls).sum::<usize>(), 100, "{stderr}");
        assert!(stderr.lines().count() as u64 <= 8 * (start.elapsed().as_secs() + 1), "{stderr}");
    });
}

#[test]
fn a_poll_that_outlasts_the_process_is_reported() {
    let body = || {
        spawn_named("stuck", async { thread::sleep(HOUR) });
        await_state(&wakep::Handle::current(), "stuck", wakep::runtime::TaskState::Running);
        thread::sleep(millis(100));
    };
    with_debug("blocked=10", body, |child| {
        let stderr = child.stderr();
        assert!(stderr.contains("\"stuck\"") && stderr.ends_with("has not ended\n"), "{stderr}");
    });
}

#[test]
fn the_variable_and_the_callback_keep_their_own_thresholds() {
    let body = || {
        let (runtime, reports) = reporting(HOUR);
        runtime.spawn(async { thread::sleep(millis(30)) });
        await_stderr("wakep: blocked: ", 1);
        drop(runtime);
        eprintln!("{} calls", reports.try_iter().count());
    };
    with_debug("blocked=10", body, |child| assert!(child.stderr().ends_with("\n0 calls\n")));
}
