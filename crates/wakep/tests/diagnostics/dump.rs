//! `Handle::dump`.

use std::collections::HashSet;
use std::future::pending;
use std::thread;
use std::time::Instant;

use wakep::net::TcpListener;
use wakep::runtime::TaskState::{Runnable, Running, Waiting};
use wakep::runtime::WaitReason;
use wakep::sync::{Mutex, WaitGroup};
use wakep::time::{sleep, timeout};
use wakep::{Handle, Runtime, chan};
use wakep_testkit::{eventually, time_limit};

use crate::support::*;

fn without_handoff(procs: usize) -> Runtime {
    Runtime::builder().procs(procs).max_handoff_threads(0).build().unwrap()
}

#[test]
fn each_kind_of_wait_has_its_reason() {
    let (_limit, runtime, gate) = (time_limit(), runtime(2), Gate::default());
    let _inside = runtime.enter();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    spawn_named("other", pending::<()>());
    spawn_named("sleep", sleep(HOUR));
    spawn_named("I/O", async move { listener.accept().await });
    spawn_named("join", wakep::spawn(pending::<()>()));
    spawn_named("blocking call", wakep::spawn_blocking(gate.blocker()));
    let ((full, _unread), (_silent, empty)) = (chan::bounded(0), chan::bounded::<()>(0));
    spawn_named("channel send", async move { full.send(()).await });
    let also_empty = empty.clone();
    spawn_named("channel receive", async move { also_empty.recv().await });
    spawn_named("select", async move {
        wakep::select! { _ = empty.recv() => {} () = sleep(HOUR) => {} }
    });
    spawn_named("lock", async {
        let lock = Mutex::new(());
        let (_first, _second) = (lock.lock().await, lock.lock().await);
    });
    let group = WaitGroup::new();
    group.spawn(pending::<()>());
    spawn_named("wait group", async move { group.wait().await });
    spawn_named("notify", async { wakep::sync::Notify::new().notified().await });
    for reason in WaitReason::ALL {
        await_state(runtime.handle(), &reason.to_string(), Waiting(reason));
    }
    eventually(|| runtime.handle().dump().blocking_jobs == 1);
}

#[test]
fn a_timeout_shows_the_wait_inside_it() {
    let (_limit, runtime) = (time_limit(), runtime(1));
    let _inside = runtime.enter();
    spawn_named("patient", timeout(HOUR, wakep::spawn(pending::<()>())));
    await_state(runtime.handle(), "patient", Waiting(WaitReason::Join));
}

#[test]
fn a_reason_does_not_pass_from_an_ended_task_to_the_next() {
    let (_limit, runtime) = (time_limit(), without_handoff(1));
    runtime.spawn(async {
        spawn_named("next", pending::<()>());
        futures_util::FutureExt::now_or_never(sleep(HOUR));
    });
    await_state(runtime.handle(), "next", Waiting(WaitReason::Other));
}

#[test]
fn a_task_has_its_id_site_and_age() {
    let (_limit, runtime, start) = (time_limit(), runtime(2), Instant::now());
    let _inside = runtime.enter();
    let (task, line) = (spawn_named("idler", pending::<()>()), line!());
    await_state(runtime.handle(), "idler", Waiting(WaitReason::Other));
    thread::sleep(millis(200));
    let info = await_state(runtime.handle(), "idler", Waiting(WaitReason::Other));
    assert_eq!((info.id, info.site.file(), info.site.line()), (Some(task.id()), file!(), line));
    assert!((millis(180)..start.elapsed() + millis(20)).contains(&info.age.unwrap()), "{info}");

    let text = runtime.handle().dump().to_string();
    let group = format!("1 task [waiting: other] spawned at {}:{line}\n", file!());
    assert!(text.contains(&format!("{group}    task {} \"idler\" for ", task.id())), "{text}");
    task.abort();
    eventually(|| runtime.handle().dump().groups.is_empty());
}

#[test]
fn it_works_while_every_thread_is_stuck() {
    let (_limit, runtime, gate) = (time_limit(), without_handoff(2), Gate::default());
    let (handle, _inside) = (runtime.handle(), runtime.enter());
    let woken = spawn_named("woken", pending::<()>());
    await_state(handle, "woken", Waiting(WaitReason::Other));
    spawn_named("first poll", gate.stuck());
    await_state(handle, "first poll", Running);
    let (stuck, (arrived, arrival)) = (gate.stuck(), std::sync::mpsc::channel());
    spawn_named("later poll", async move {
        wakep::yield_now().await;
        arrived.send(()).unwrap();
        stuck.await;
    });
    arrival.recv().unwrap();
    await_state(handle, "later poll", Running);
    woken.abort();
    (0..5).for_each(|_| drop(wakep::spawn(async {})));
    await_state(handle, "woken", Runnable);
    let text = handle.dump().to_string();
    let summary = "8 tasks: 2 running, 1 runnable, 0 waiting, 5 not yet polled; 0 blocking jobs\n";
    assert!(text.starts_with(summary), "{text}");
}

#[test]
fn polls_that_lost_their_p_are_all_listed_with_their_whole_age() {
    let (_limit, runtime, gate) = (time_limit(), runtime(1), Gate::default());
    let (handle, _inside) = (runtime.handle(), runtime.enter());
    spawn_named("early", gate.stuck());
    await_state(handle, "early", Running);
    thread::sleep(millis(200));
    (0..10).for_each(|n| drop(spawn_named(&format!("late {n}"), gate.stuck())));
    eventually(|| handle.dump().tasks().filter(|task| task.state == Running).count() == 11);
    assert!(await_state(handle, "early", Running).age >= Some(millis(200)));
    assert_eq!(handle.dump().to_string().matches("\"late ").count(), 10);
}

#[test]
fn calls_of_block_on_are_listed() {
    let (_limit, runtime) = (time_limit(), runtime(1));
    let (handle, target) = (runtime.handle().clone(), runtime.spawn(pending::<()>()));
    let abort = target.abort_handle();
    let caller = thread::Builder::new().name("caller".into());
    let (caller, line) = (caller.spawn(move || handle.block_on(target)).unwrap(), line!());
    let info = await_state(runtime.handle(), "caller", Waiting(WaitReason::Join));
    assert_eq!((info.id, info.site.line()), (None, line));
    abort.abort();
    assert!(caller.join().unwrap().is_err());

    let own = runtime.block_on(async { Handle::current().dump() }).to_string();
    assert!(own.contains(&format!("1 block_on call [running] made at {}:", file!())), "{own}");
    assert!(!own.contains("\"caller\""), "{own}");
}

#[test]
fn a_task_can_dump_itself() {
    let (_limit, runtime) = (time_limit(), runtime(1));
    let task = runtime.spawn(async { Handle::current().dump() });
    let id = task.id();
    let dump = runtime.block_on(task).unwrap();
    assert!(dump.tasks().any(|task| task.id == Some(id) && task.state == Running), "{dump}");
}

#[test]
fn like_tasks_take_a_few_lines_whatever_their_names() {
    let (_limit, runtime) = (time_limit(), runtime(2));
    let _inside = runtime.enter();
    (0..5000).for_each(|n| drop(spawn_named(&format!("client {n}"), sleep(HOUR))));
    eventually(|| runtime.handle().dump().to_string().contains(" 5000 waiting"));
    let dump = runtime.handle().dump();
    let text = dump.to_string();
    assert!(text.lines().count() == 7 && text.contains("and 4997 more"), "{text}");
    assert_eq!(format!("{dump:#}").matches("\"client ").count(), 5000);
}

#[test]
fn a_task_that_stays_is_listed_once_while_others_come_and_go() {
    let (_limit, runtime) = (time_limit(), runtime(2));
    let _inside = runtime.enter();
    let mut passing = Vec::new();
    let staying = (0..3000).map(|_| {
        passing.push(wakep::spawn(pending::<()>()));
        wakep::spawn(pending::<()>()).id()
    });
    let staying: HashSet<_> = staying.collect();
    eventually(|| runtime.handle().dump().tasks().count() == 6000);
    let churn = wakep::spawn(async {
        for task in passing {
            task.abort();
            _ = task.await;
        }
    });
    loop {
        let dump = runtime.handle().dump();
        let listed = dump.tasks().filter(|task| staying.contains(&task.id.unwrap()));
        assert_eq!(listed.count(), staying.len());
        if churn.is_finished() {
            break;
        }
    }
}

#[test]
fn a_name_cannot_forge_a_line() {
    let (_limit, runtime) = (time_limit(), runtime(1));
    let _inside = runtime.enter();
    spawn_named(ODD_NAME, pending::<()>());
    let info = await_state(runtime.handle(), ODD_NAME, Waiting(WaitReason::Other));
    assert_tame(&info.to_string());
    assert_tame(&runtime.handle().dump().to_string());
}

#[test]
fn a_closed_runtime_has_no_tasks() {
    let (_limit, runtime) = (time_limit(), runtime(2));
    let handle = runtime.handle().clone();
    runtime.spawn(pending::<()>());
    drop(runtime);
    let dump = handle.dump();
    assert!(dump.groups.is_empty() && dump.unstarted == 0, "{dump}");
    assert_eq!(handle.metrics().live_tasks, 0);
}
