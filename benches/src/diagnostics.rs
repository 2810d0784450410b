//! What diagnostics cost while they are in use.

use std::future::pending;
use std::process::{self, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use wakep::Runtime;
use wakep_benches_harness::{Against, Measured, Metric, Params, SUBJECT, Suite, Workload};

const GROUP: &str = "diagnostics";

/// The time that a setting adds to each poll.
const ADDED: Metric = Metric::lower("added", "ns/poll");

pub fn enter(suite: &mut Suite) {
    let per_poll = |name, key| {
        let method = format!("`yield` on one P with `WAKEP_DEBUG={key}`, less the same without.");
        Workload::new(GROUP, name, method).count(1000).procs(1).metric(ADDED)
    };
    let trace = per_poll("trace-cost", "trace=FILE").target(Against::Limit(100.0), 1.0);
    suite.add(trace, SUBJECT, trace_cost);
    let blocked = per_poll("blocked-cost", "blocked=10");
    suite.add(blocked, SUBJECT, |params| cost_of("blocked=10", params));

    let method = "Dumps and prints a million waiting tasks, beside a task that ticks every 100 µs \
                  and spawns one that waits.";
    let workload = Workload::new(GROUP, "dump", method).count(1_000_000);
    let workload = workload.metric(Metric::FINISH).target(Against::Limit(1000.0), 1.0);
    suite.add(workload.metric(Metric::LONGEST).target(Against::Limit(5000.0), 1.0), SUBJECT, dump);
}

fn trace_cost(params: &Params) -> Measured {
    let file = env::temp_dir().join(format!("wakep-trace-cost-{}.json", process::id()));
    let measured = cost_of(&format!("trace={}", file.display()), params);
    let trace = fs::read_to_string(&file).expect("the trace was written");
    assert!(trace.contains(r#""cat":"poll""#));
    fs::remove_file(file).expect("the trace can be removed");
    measured
}

fn cost_of(setting: &str, params: &Params) -> Measured {
    let added = time_a_poll(setting, params) - time_a_poll("", params);
    Measured::default().with(ADDED, added.max(0.0))
}

/// In another process, since a running one cannot safely change its environment.
fn time_a_poll(setting: &str, params: &Params) -> f64 {
    let (size, window) = (params.count as f64 / 1000.0, params.window.as_millis());
    let arguments = format!("yield --direct -r {SUBJECT} -p 1 -s {size} -w {window}");
    let mut command = Command::new(env::current_exe().expect("this program has a path"));
    let output = command.args(arguments.split(' ')).env("WAKEP_DEBUG", setting).output();
    let output = output.expect("this program starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8_lossy(&output.stdout).replace(',', "");
    let time = report.lines().find_map(|line| line.strip_prefix("time ")?.split(' ').next());
    time.and_then(|time| time.parse().ok()).expect("`yield` reports its time")
}

fn dump(params: &Params) -> Measured {
    let runtime = Runtime::builder().procs(params.procs).build().expect("wakep starts");
    let (handle, count) = (runtime.handle(), params.count);
    (0..count).for_each(|_| drop(runtime.spawn(pending::<()>())));
    while handle.metrics().total.polls < count as u64 || handle.metrics().idle_procs < params.procs
    {
        thread::sleep(Duration::from_millis(1));
    }

    let over = Arc::new(AtomicBool::new(false));
    let (ticker, start) = (runtime.spawn(tick(over.clone())), Instant::now());
    let dump = handle.dump();
    let (text, elapsed) = (dump.to_string(), start.elapsed());
    over.store(true, Relaxed);
    assert!(dump.groups.iter().any(|group| group.tasks.len() == count), "{text}");
    assert!(text.lines().count() < 30, "{text}");
    Measured::default().finish(elapsed).latencies(runtime.block_on(ticker).expect("it ends"))
}

/// Returns the gaps between ticks. Each tick's task enters and leaves the registry that a dump walks.
fn tick(over: Arc<AtomicBool>) -> impl Future<Output = Vec<Duration>> {
    let (mut gaps, mut last) = (Vec::new(), Instant::now());
    async move {
        while gaps.is_empty() || !over.load(Relaxed) {
            wakep::spawn(wakep::time::sleep(Duration::from_micros(100))).await.expect("it ends");
            gaps.push(std::mem::replace(&mut last, Instant::now()).elapsed());
        }
        gaps
    }
}
