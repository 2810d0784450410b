//! Saturates a server with h2load, which speaks both versions of HTTP.

use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs};

use wakep_benches_harness::{Measured, Metric, Params, Server};

use super::{ANSWER, PATH};

/// Sends [`Params::count`] requests, after a tenth as many to warm the server.
///
/// # Panics
///
/// If h2load fails, a status is not 200, or the bodies do not add up to the right length.
pub fn load(server: &mut Server, params: &Params) -> Measured {
    run(server, params, params.count / 10);
    let before = server.cpu_time();
    let requests = run(server, params, params.count);
    let cpu = server.cpu_time() - before;

    let start = requests.iter().map(|request| request.start).min().expect("a request was made");
    let end = requests.iter().map(|request| request.start + request.latency).max().unwrap_or(start);
    Measured::default()
        .with(Metric::RATE, requests.len() as f64 / (end - start).as_secs_f64())
        .per_op(Metric::CPU, cpu, requests.len())
        .latencies(requests.iter().map(|request| request.latency))
}

/// A line of h2load's log.
struct Request {
    start: Duration,
    latency: Duration,
}

impl Request {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\t').map(|field| field.parse().ok());
        let (start, status, latency) = (fields.next()??, fields.next()??, fields.next()??);
        let [start, latency] = [start, latency].map(Duration::from_micros);
        (status == 200).then_some(Self { start, latency })
    }
}

fn run(server: &Server, params: &Params, count: usize) -> Vec<Request> {
    let connections = params.arg("connections");
    // h2load insists on a request for each connection.
    let count = count.max(connections);
    let log = env::temp_dir().join(format!("wakep-h2load-{}.tsv", process::id()));
    fs::File::create_new(&log).expect("h2load's log can be created");
    let output = Command::new("h2load")
        .args((params.arg("version") == 1).then_some("--h1"))
        .arg(format!("--requests={count}"))
        .arg(format!("--clients={connections}"))
        .arg(format!("--max-concurrent-streams={}", params.arg("streams")))
        .arg("--log-file")
        .arg(&log)
        .arg(format!("http://{}{PATH}", server.address()))
        .output();
    let lines = fs::read_to_string(&log).expect("h2load's log can be read");
    fs::remove_file(&log).expect("h2load's log can be removed");

    let summary = String::from_utf8(output.expect("h2load starts").stdout).expect("it prints text");
    let requests = Vec::from_iter(lines.lines().filter_map(Request::parse));
    let bodies = format!("({}) data", count * ANSWER.len());
    assert!(requests.len() == count && summary.contains(&bodies), "h2load saw errors: {summary}");
    requests
}
