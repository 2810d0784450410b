//! The P count and the builder's checks.

use std::io::ErrorKind;

use wakep::Runtime;
use wakep_testkit::{child_output, time_limit};

/// What `body` prints, or panics with, in a process that has this `GOMAXPROCS`.
fn with_gomaxprocs(value: &str, body: fn()) -> Option<String> {
    let output = child_output(|child| _ = child.env("GOMAXPROCS", value), body)?;
    Some(String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn gomaxprocs_is_read_as_people_type_it_or_refused_by_name() {
    let report = || match Runtime::new() {
        Ok(runtime) => eprint!("{}", runtime.handle().procs()),
        Err(error) => eprint!("{:?}: {error}", error.kind()),
    };
    let cpus = num_cpus::get().to_string();
    for (value, procs) in
        [("3", "3"), (" 5\t", "5"), ("07\r\n", "7"), ("+4", "4"), ("", &cpus), (" ", &cpus)]
    {
        let Some(output) = with_gomaxprocs(value, report) else { return };
        assert_eq!(output, procs, "for {value:?}");
    }
    for value in ["0", "-1", "two", "4097", "2.5", "99999999999999999999"] {
        let expected = format!(
            "InvalidInput: GOMAXPROCS must be a whole number from 1 to 4096, but is \"{value}\""
        );
        assert_eq!(with_gomaxprocs(value, report), Some(expected));
    }
}

#[test]
fn a_bad_gomaxprocs_panics_the_default_runtime_but_not_one_with_its_own_count() {
    let output = with_gomaxprocs("many", || {
        eprintln!("built {}", Runtime::builder().procs(2).build().unwrap().handle().procs());
        wakep::spawn(async {});
    });
    let Some(output) = output else { return };
    assert!(
        output.starts_with("built 2")
            && output.contains("GOMAXPROCS must")
            && output.contains("many")
    );
}

#[test]
fn a_bad_builder_value_is_refused_by_name() {
    let _limit = time_limit();
    for (builder, name) in [
        (Runtime::builder().procs(0), "procs"),
        (Runtime::builder().procs(4097), "procs"),
        (Runtime::builder().max_blocking_threads(0), "max_blocking_threads"),
        (Runtime::builder().thread_stack_size(100), "thread_stack_size"),
        (Runtime::builder().thread_name("a\0b"), "thread_name"),
    ] {
        let error = builder.build().unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().starts_with(name),
            "{error}"
        );
    }
    let error = Runtime::builder().thread_stack_size(usize::MAX / 4).build().unwrap_err();
    assert!(error.to_string().contains("thread_stack_size"), "{error}");
}

#[test]
fn extreme_limits_work_and_threads_get_their_name() {
    let _limit = time_limit();
    let builder = Runtime::builder().procs(1).thread_name("mine").thread_stack_size(64 * 1024);
    let builder = builder.max_blocking_threads(usize::MAX).max_handoff_threads(usize::MAX);
    let runtime = builder.thread_keep_alive(std::time::Duration::MAX).build().unwrap();
    let name = || std::thread::current().name().map(str::to_owned);
    let task = runtime
        .spawn(async move { (name(), wakep::block_on(wakep::spawn_blocking(name)).unwrap()) });
    assert_eq!(runtime.block_on(task).unwrap(), (Some("mine".into()), Some("mine".into())));
}
