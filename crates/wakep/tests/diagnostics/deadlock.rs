//! `deadlock=1`.

use std::future::pending;
use std::thread;
use std::time::Duration;

use wakep::net::TcpListener;
use wakep::sync::Mutex;
use wakep::time::sleep;
use wakep::{Runtime, chan};

use crate::child::{await_stderr, with_debug};
use crate::support::*;

const WARNING: &str = "wakep: deadlock: every task waits";

/// Twice as long as a first warning takes.
const A_WHILE: Duration = Duration::from_millis(1200);

/// Runs `wait` on a runtime beside a task that waits for ever, and expects no warning.
fn assert_no_alarm(wait: impl AsyncFnOnce()) {
    let body = || {
        let runtime = runtime(2);
        runtime.spawn(pending::<()>());
        runtime.block_on(wait());
    };
    with_debug("deadlock=1", body, |child| assert_eq!(child.stderr(), ""));
}

/// Waits in `select!`, which hides what `future` waits for, until a plain thread ends that.
async fn for_a_while(future: impl Future) {
    let (end, ended) = chan::bounded(1);
    thread::spawn(move || {
        thread::sleep(A_WHILE);
        end.try_send(())
    });
    wakep::select! {
        _ = future => panic!("the wait ended early"),
        _ = ended.recv() => {}
    }
}

/// Waits until a plain thread has seen so many warnings.
async fn warnings(count: usize) {
    let (seen, wait) = chan::bounded::<()>(0);
    thread::spawn(move || {
        await_stderr(WARNING, count);
        thread::sleep(millis(300));
        drop(seen);
    });
    wait.recv().await.unwrap_err();
}

#[test]
fn a_deadlock_gets_one_warning_with_a_dump_and_the_program_goes_on() {
    #[wakep::main(procs = 2)]
    async fn main() {
        // Neither a cancelled timer nor a socket that nobody waits on could wake a task.
        let _idle = TcpListener::bind("127.0.0.1:0").await.unwrap();
        wakep::time::timeout(HOUR, sleep(millis(1))).await.unwrap();
        wakep::spawn_blocking(|| {}).await.unwrap();
        wakep::spawn(sleep(Duration::MAX));
        spawn_named(ODD_NAME, async {
            let lock = Mutex::new(());
            let (_first, _second) = (lock.lock().await, lock.lock().await);
        });
        warnings(1).await;
    }
    with_debug("deadlock=1", main, |child| {
        let stderr = child.stderr();
        assert_tame(&stderr);
        assert_eq!(stderr.matches(WARNING).count(), 1);
        assert!(stderr.contains(&format!("1 task [waiting: lock] spawned at {}", file!())));
        assert!(stderr.contains("1 block_on call [waiting: channel receive]"), "{stderr}");
    });
}

#[test]
fn a_second_deadlock_gets_a_second_warning_also_on_a_paused_clock() {
    #[wakep::main(start_paused = true)]
    async fn main() {
        warnings(1).await;
        sleep(HOUR).await;
        warnings(2).await;
    }
    with_debug("deadlock=1", main, |child| assert_eq!(child.stderr().matches(WARNING).count(), 2));
}

#[test]
fn a_timer_is_no_deadlock() {
    assert_no_alarm(async || for_a_while(sleep(HOUR)).await);
}

#[test]
fn a_socket_is_no_deadlock() {
    assert_no_alarm(async || {
        for_a_while(TcpListener::bind("127.0.0.1:0").await.unwrap().accept()).await;
    });
}

#[test]
fn a_blocking_job_is_no_deadlock() {
    assert_no_alarm(async || wakep::spawn_blocking(|| thread::sleep(A_WHILE)).await.unwrap());
}

#[test]
fn a_poll_that_has_lost_its_p_is_no_deadlock() {
    let nap = async {
        wakep::block_on(async {
            wakep::yield_now().await;
            thread::sleep(A_WHILE)
        })
    };
    assert_no_alarm(async || wakep::spawn(nap).await.unwrap());
}

#[test]
fn a_busy_main_is_no_deadlock() {
    assert_no_alarm(async || thread::sleep(A_WHILE));
}

#[test]
fn a_steady_feed_from_a_plain_thread_is_no_deadlock() {
    assert_no_alarm(async || {
        let (sender, feed) = chan::unbounded();
        let send = move |_| sender.try_send(()).map(|()| thread::sleep(A_WHILE / 100));
        thread::spawn(|| (0..100).try_for_each(send));
        while feed.recv().await.is_ok() {}
    });
}

#[test]
fn waiting_for_another_runtime_is_no_deadlock() {
    assert_no_alarm(async || {
        let other = Runtime::new().unwrap();
        other.spawn(async { sleep(A_WHILE).await }).await.unwrap();
    });
}

#[test]
fn a_runtime_without_tasks_is_no_deadlock() {
    let body = || {
        let _runtime = runtime(1);
        thread::sleep(A_WHILE);
    };
    with_debug("deadlock=1", body, |child| assert_eq!(child.stderr(), ""));
}

#[test]
fn a_signal_is_no_deadlock() {
    assert_no_alarm(async || for_a_while(wakep::signal::ctrl_c()).await);
}

#[test]
#[cfg(unix)]
fn a_child_process_is_no_deadlock() {
    assert_no_alarm(async || {
        let mut command = wakep::process::Command::new("sleep");
        for_a_while(command.arg("60").kill_on_drop(true).status()).await;
    });
}

#[test]
#[cfg(unix)]
fn a_child_that_nobody_awaits_hides_no_deadlock() {
    #[wakep::main]
    async fn main() {
        drop(wakep::process::Command::new("sleep").arg("0.1").spawn().unwrap());
        warnings(1).await;
    }
    with_debug("deadlock=1", main, |child| assert!(child.stderr().contains(WARNING)));
}
