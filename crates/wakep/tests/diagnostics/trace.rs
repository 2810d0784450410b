//! `trace=FILE`. `.ci/trace` gives such a file to a real viewer's engine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::{env, process, thread};

use serde_json::Value;
use wakep::runtime::TaskState::Running;
use wakep::time::sleep;
use wakep::{Handle, Runtime};
use wakep_testkit::eventually;

use crate::child::{Remains, with_debug};
use crate::support::*;

const FILE: &str = "t.json";
const SETTING: &str = "trace=t.json";

fn nanos(micros: &Value) -> i64 {
    (micros.as_f64().unwrap() * 1e3).round() as i64
}

/// Reads a trace, and checks that every track has a name and that its slices do not overlap.
pub fn events(child: &Remains, file: &str) -> Vec<Value> {
    let mut trace: Value = serde_json::from_str(&child.read(file)).unwrap();
    let Value::Array(events) = trace["traceEvents"].take() else { panic!("no events") };
    let track = |event: &Value| (event["pid"].as_u64(), event["tid"].as_u64());
    let named = events.iter().filter(|event| event["name"] == "thread_name");
    let mut tracks: BTreeMap<_, _> = named.map(|event| (track(event), Vec::new())).collect();
    for event in events.iter().filter(|event| event["ph"] == "X") {
        tracks.get_mut(&track(event)).unwrap().push((nanos(&event["ts"]), nanos(&event["dur"])));
    }
    for slices in tracks.values_mut() {
        slices.sort();
        assert!(slices.is_sorted_by(|(start, length), (next, _)| start + length <= *next));
    }
    events
}

#[track_caller]
fn find<'a>(events: &'a [Value], category: &str, task: &str) -> &'a Value {
    events.iter().find(|it| it["cat"] == category && it["args"]["name"] == task).expect(category)
}

#[test]
fn polls_and_parks_are_on_a_track_for_each_p_when_main_returns() {
    #[wakep::main(procs = 3)]
    async fn main() {
        spawn_named("napper", async { sleep(millis(50)).await }).await.unwrap();
        eventually(|| Handle::current().metrics().idle_procs == 3);
        env::set_current_dir("..").unwrap();
    }
    with_debug(SETTING, main, |child| {
        let events = events(&child, FILE);
        let polls: Vec<_> = events.iter().filter(|event| event["cat"] == "poll").collect();
        assert_eq!(polls.len(), 2);
        assert!(polls.iter().all(|poll| poll["name"].as_str().unwrap().starts_with(file!())));
        assert!((nanos(&polls[0]["ts"]) - nanos(&polls[1]["ts"])).abs() >= 50_000_000);
        for processor in ["P0", "P1", "P2"] {
            let track = &find(&events, "__metadata", processor)["tid"];
            assert!(events.iter().any(|event| event["cat"] == "park" && event["tid"] == *track));
        }
    });
}

#[test]
fn a_steal_names_its_victim() {
    let body = || {
        let runtime = Runtime::builder().procs(2).max_handoff_threads(0).build().unwrap();
        let (_inside, (done, heard)) = (runtime.enter(), mpsc::channel());
        let parent = spawn_named("parent", async move {
            spawn_named("child", async move { done.send(()) });
            heard.recv()
        });
        runtime.block_on(parent).unwrap().unwrap();
    };
    with_debug(SETTING, body, |child| {
        let events = events(&child, FILE);
        let steal = events.iter().find(|event| event["cat"] == "steal").unwrap();
        let victim = find(&events, "__metadata", steal["args"]["from"].as_str().unwrap());
        assert_eq!(victim["tid"], find(&events, "poll", "parent")["tid"]);
        assert_eq!(steal["tid"], find(&events, "poll", "child")["tid"]);
    });
}

#[test]
fn a_handoff_moves_the_rest_of_the_poll_off_the_ps_track() {
    #[wakep::main(procs = 1)]
    async fn main() {
        let (done, heard) = mpsc::channel();
        let blocker = spawn_named("blocker", async move {
            spawn_named("rescuer", async move { done.send(()) });
            heard.recv()
        });
        blocker.await.unwrap().unwrap();
    }
    with_debug(SETTING, main, |child| {
        let events = events(&child, FILE);
        let [held, handoff, rest] =
            ["poll", "hand-off", "detached"].map(|it| find(&events, it, "blocker"));
        let rescue = find(&events, "poll", "rescuer");
        let at = nanos(&handoff["ts"]);
        assert_eq!((nanos(&held["ts"]) + nanos(&held["dur"]), nanos(&rest["ts"])), (at, at));
        assert!((at..at + nanos(&rest["dur"])).contains(&nanos(&rescue["ts"])));
        assert_eq!((&handoff["tid"], &rescue["tid"]), (&held["tid"], &held["tid"]));
        assert_ne!(rest["tid"], held["tid"]);
    });
}

#[test]
fn slices_never_overlap_under_many_handoffs() {
    #[wakep::main(procs = 2)]
    async fn main() {
        let task = |n: u64| {
            wakep::spawn(async move {
                for _ in 0..20 {
                    thread::sleep(millis(1) * (n % 8) as u32 / 20);
                    wakep::block_on(wakep::yield_now());
                    wakep::yield_now().await;
                }
            })
        };
        for task in (0..50).map(task).collect::<Vec<_>>() {
            task.await.unwrap();
        }
    }
    with_debug(SETTING, main, |child| {
        let events = events(&child, FILE);
        let count = |category| events.iter().filter(|event| event["cat"] == category).count();
        assert_eq!((count("poll"), count("hand-off") >= 1000), (50 * 21, true));
    });
}

#[test]
fn any_name_comes_back_as_it_was() {
    let names = || [ODD_NAME.to_owned(), String::new(), ('\0'..='\u{a0}').collect()];
    let body = || names().iter().for_each(|it| wakep::block_on(spawn_named(it, async {})).unwrap());
    with_debug(SETTING, body, |child| {
        let events = events(&child, FILE);
        let polls = events.iter().filter(|event| event["cat"] == "poll");
        let found: BTreeSet<_> =
            polls.map(|it| it["args"]["name"].as_str().unwrap().into()).collect();
        assert_eq!(found, BTreeSet::from(names()));
    });
}

#[test]
fn a_long_run_keeps_its_latest_events() {
    #[wakep::main(procs = 1)]
    async fn main() {
        spawn_named("first", async {}).await.unwrap();
        let busy = wakep::spawn(async {
            for _ in 0..300_000 {
                wakep::yield_now().await;
            }
        });
        busy.await.unwrap();
        spawn_named("last", async {}).await.unwrap();
    }
    with_debug(SETTING, main, |child| {
        let trace = child.read(FILE);
        assert!((200_000..201_000).contains(&trace.lines().count()));
        assert!(trace.contains("\"last\"") && !trace.contains("\"first\""));
        assert!(trace.contains("P0 (latest events)"));
    });
}

#[test]
fn process_exit_in_a_task_saves_it_with_the_polls_that_are_going_on() {
    #[wakep::main(procs = 1)]
    async fn main() {
        spawn_named("stuck", async {
            wakep::yield_now().await;
            thread::sleep(HOUR);
        });
        eventually(|| Handle::current().metrics().total.polls == 2);
        await_state(&Handle::current(), "stuck", Running);
        spawn_named("quitter", async { process::exit(0) }).await.unwrap();
    }
    with_debug("trace=t.json,blocked=60000", main, |child| {
        let events = events(&child, FILE);
        assert_eq!(find(&events, "poll", "quitter")["args"]["ongoing"], true);
        let is_stuck = |it: &&Value| it["cat"] == "detached" && it["args"]["ongoing"] == true;
        assert_eq!(events.iter().find(is_stuck).unwrap()["args"]["name"], "stuck");
    });
}

#[test]
fn runtimes_share_the_file() {
    let body = || {
        let run = |runtime: &Runtime, name| {
            runtime.block_on(async { spawn_named(name, async {}).await }).unwrap();
        };
        let outer = runtime(1);
        run(&outer, "outer");
        run(&runtime(1), "inner");
        drop(outer);
        run(&runtime(1), "later");
    };
    with_debug(SETTING, body, |child| {
        let events = events(&child, FILE);
        let process = |name| find(&events, "poll", name)["pid"].as_u64().unwrap();
        assert_eq!(["outer", "inner", "later"].map(process), [1, 2, 3]);
    });
}
