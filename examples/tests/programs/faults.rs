//! Each fault is found as the manual says.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use wakep_testkit::limited;

use crate::program::output_of;

const FAULTS: &str = env!("CARGO_BIN_EXE_faults");

#[test]
fn both_long_polls_are_reported() {
    let mut command = Command::new(FAULTS);
    let output = limited(|| command.arg("blocking").env("WAKEP_DEBUG", "blocked=10").output());
    let stderr = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(stderr.contains("\"load config\"") && stderr.contains("\"hash password\""), "{stderr}");
}

#[test]
fn the_deadlock_is_reported() {
    let mut command = Command::new(FAULTS);
    command.arg("deadlock").env("WAKEP_DEBUG", "deadlock=1").stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let locked = limited(|| lines.filter(|line| line.contains("[waiting: lock]")).take(2).count());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(locked, 2);
}

#[test]
fn the_leak_is_the_largest_group() {
    let output = output_of(FAULTS, &["leak"]);
    let group = output.lines().find(|line| line.contains("[waiting: channel send]"));
    let tasks: usize = group.expect(&output).split(' ').next().unwrap().parse().unwrap();
    assert!((1900..=2000).contains(&tasks), "{output}");
}
