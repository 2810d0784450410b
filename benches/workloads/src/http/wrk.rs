//! Saturates a server with wrk.

use std::process::Command;

use wakep_benches_harness::{Measured, Metric, Params, Server};

/// Enough that wrk is not what limits a server with two Ps.
const THREADS: usize = 2;

/// Asks for `/` over [`Params::count`] connections, for the window in whole seconds and at least
/// one. Reports [`Metric::RATE`], [`Metric::P99`] and the server's [`Metric::CPU`].
///
/// # Panics
///
/// If wrk fails, or any request does.
pub fn load(server: &mut Server, params: &Params) -> Measured {
    let mut wrk = Command::new("wrk");
    wrk.args(["--latency", "--threads", &THREADS.min(params.count).to_string()]);
    wrk.args(["--connections", &params.count.to_string()]);
    wrk.args(["--duration", &params.window.as_secs().max(1).to_string()]);
    let before = server.cpu_time();
    let output = wrk.arg(format!("http://{}/", server.address())).output().expect("wrk starts");
    let cpu = server.cpu_time() - before;
    let text = String::from_utf8_lossy(&output.stdout);
    let Some(Summary { requests, rate, p99_micros }) = Summary::parse(&text) else {
        panic!("wrk saw errors: {text}{}", String::from_utf8_lossy(&output.stderr));
    };
    let measured = Measured::default().with(Metric::RATE, rate).with(Metric::P99, p99_micros);
    measured.per_op(Metric::CPU, cpu, requests)
}

#[derive(Debug, PartialEq)]
struct Summary {
    requests: usize,
    rate: f64,
    p99_micros: f64,
}

impl Summary {
    fn parse(text: &str) -> Option<Self> {
        if text.contains("Socket errors") || text.contains("Non-2xx") {
            return None;
        }
        let after =
            |label| text.lines().find_map(|line| Some(line.trim().strip_prefix(label)?.trim()));
        let p99 = after("99%")?;
        let in_unit = |(unit, micros)| Some(p99.strip_suffix(unit)?.parse::<f64>().ok()? * micros);
        Some(Self {
            requests: text
                .split_once(" requests in ")?
                .0
                .split_whitespace()
                .last()?
                .parse()
                .ok()?,
            rate: after("Requests/sec:")?.parse().ok()?,
            p99_micros: [("us", 1.0), ("ms", 1e3), ("s", 1e6)].into_iter().find_map(in_unit)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wakep_testkit::time_limit;

    const OUTPUT: &str = "Running 1s test @ http://127.0.0.1:1/
    Latency   400.00us  100.00us   5.00ms   90.99%
  Latency Distribution
     90%  700.00us
     99%    1.50ms
  1100 requests in 1.10s, 1.00MB read
Requests/sec:   1000.00
";

    #[test]
    fn a_summary_is_read_in_its_units() {
        let _limit = time_limit();
        let expected = Summary { requests: 1100, rate: 1000.0, p99_micros: 1500.0 };
        assert_eq!(Summary::parse(OUTPUT), Some(expected));
        assert_eq!(Summary::parse(&OUTPUT.replace("1.50ms", "2.00s")).unwrap().p99_micros, 2e6);
    }

    #[test]
    fn a_run_with_failed_requests_has_no_summary() {
        let _limit = time_limit();
        for line in ["Socket errors: connect 0, read 1", "Non-2xx or 3xx responses: 4"] {
            assert_eq!(Summary::parse(&format!("{OUTPUT}  {line}\n")), None);
        }
    }
}
