use std::process::Command;

use crate::program::output_of;

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

#[test]
fn the_worker_pool_does_each_job_once() {
    let output = output_of(env!("CARGO_BIN_EXE_worker-pool"), &[]);
    let results = output.lines().map(|line| line.split_once(": ").unwrap().1.to_owned());
    let expected = (1..=12).map(|job| format!("{job} squared is {}", job * job));
    assert_eq!(sorted(results), sorted(expected));
}

#[test]
fn the_pipeline_stops_every_stage_before_it_ends() {
    let output = output_of(env!("CARGO_BIN_EXE_pipeline"), &[]);
    let stops = output.strip_prefix("2\n5\n10\n17\n26\n");
    let stops = stops.and_then(|rest| rest.strip_suffix("every stage has stopped\n"));
    let stops = sorted(stops.expect(&output).lines());
    assert_eq!(stops, ["count stopped", "increment stopped", "square stopped"]);
}

#[test]
fn the_sieve_prints_as_many_primes_as_it_is_asked_for() {
    let primes = (2u32..).filter(|n| (2..*n).all(|divisor| !n.is_multiple_of(divisor)));
    let expected: String = primes.take(300).map(|prime| format!("{prime}\n")).collect();
    assert_eq!(output_of(env!("CARGO_BIN_EXE_sieve"), &[" 300"]), expected);
}

#[test]
fn the_sieve_names_a_bad_count() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sieve"));
    let output = wakep_testkit::limited(|| command.arg("many").output()).unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("\"many\""));
}
