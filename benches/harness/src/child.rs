//! One run, in a process of its own, under a time limit.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::workload::Load;
use crate::{Measured, Params, Server, sys};

/// Runs `command` and returns what it, or `load` against it, measured.
pub(crate) fn run(
    mut command: Command,
    load: Option<Load>,
    params: &Params,
    limit: Duration,
) -> Result<Measured, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("did not start: {error}"))?;
    let id = child.id();
    let (running, ended) = mpsc::channel::<()>();
    let watchdog = thread::spawn(move || {
        let late = ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        if late {
            sys::kill_child(id);
        }
        late
    });
    let measured = match load {
        Some(load) => drive(&mut child, load, params),
        None => read_report(&mut child),
    };
    drop(running);
    let late = watchdog.join().expect("the watchdog does not panic");
    let status = child.wait().map_err(|error| format!("was lost: {error}"))?;
    if late {
        Err(format!("was still running after {limit:?}"))
    } else if status.success() {
        measured
    } else {
        Err(format!("failed ({status})"))
    }
}

fn read_report(child: &mut Child) -> Result<Measured, String> {
    let output = io::read_to_string(child.stdout.take().expect("stdout is piped"));
    let output = output.map_err(|error| format!("printed an unreadable report: {error}"))?;
    serde_json::from_str(output.lines().last().unwrap_or_default())
        .map(Measured)
        .map_err(|error| format!("printed an unreadable report {output:?}: {error}"))
}

fn drive(child: &mut Child, load: Load, params: &Params) -> Result<Measured, String> {
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let mut server = Server::attach(input, output)?;
    let measured = panic::catch_unwind(AssertUnwindSafe(|| load(&mut server, params)));
    server.stop();
    measured.map_err(|_| "failed under load".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Settings;
    use crate::{Metric, Workload};
    use wakep_testkit::limited;

    const AMPLE: Duration = Duration::from_secs(60);

    fn shell(script: &str, load: Option<Load>, limit: Duration) -> Result<Measured, String> {
        let settings = Settings { size: 1.0, window: Duration::ZERO, steps_per_micro: 1.0 };
        let params = Params::new(&Workload::new("group", "name", ""), "sh", 1, settings);
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        limited(|| run(command, load, &params, limit))
    }

    #[test]
    fn a_run_that_hangs_is_killed() {
        let error = shell("exec sleep 1000", None, Duration::from_millis(20)).unwrap_err();
        assert_eq!(error, "was still running after 20ms");
    }

    #[test]
    fn a_report_counts_only_if_the_process_succeeds() {
        let report = r#"echo '{"time": 3}'"#;
        assert_eq!(shell(report, None, AMPLE), Ok(Measured::default().with(Metric::TIME, 3.0)));
        assert!(shell(&format!("{report}; exit 1"), None, AMPLE).unwrap_err().contains("failed"));
        assert!(shell("echo nonsense", None, AMPLE).unwrap_err().contains("nonsense"));
    }

    #[test]
    fn a_server_is_measured_by_its_load_and_then_stopped() {
        let script = "echo 127.0.0.1:1; while read line; do echo 500; done";
        let load: Load = |server, _| Measured::default().per_op(Metric::CPU, server.cpu_time(), 5);
        let expected = Measured::default().with(Metric::CPU, 100.0);
        assert_eq!(shell(script, Some(load), AMPLE), Ok(expected));
        let wrong: Load = |_, _| panic!("a wrong response");
        assert_eq!(shell(script, Some(wrong), AMPLE).unwrap_err(), "failed under load");
    }
}
