//! The concurrent prime sieve, with a task for each prime:
//! `cargo run -p wakep-examples --bin sieve -- [COUNT]`

use std::process::ExitCode;

use wakep::chan::{self, Receiver};
use wakep::spawn;

/// Gives 2, 3, 4 and so on.
fn candidates() -> Receiver<u64> {
    let (sender, output) = chan::bounded(0);
    spawn(async move {
        let mut number = 2;
        while sender.send(number).await.is_ok() {
            number += 1;
        }
    });
    output
}

/// Gives the numbers of `input` that `prime` does not divide.
fn without_multiples(input: Receiver<u64>, prime: u64) -> Receiver<u64> {
    let (sender, output) = chan::bounded(0);
    spawn(async move {
        while let Ok(number) = input.recv().await {
            // A send fails once the next filter is gone, so the chain unwinds by itself.
            if !number.is_multiple_of(prime) && sender.send(number).await.is_err() {
                return;
            }
        }
    });
    output
}

#[wakep::main]
async fn main() -> ExitCode {
    let argument = std::env::args().nth(1).unwrap_or_else(|| "25".into());
    let Ok(count) = argument.trim().parse::<usize>() else {
        eprintln!("the count of primes must be a whole number, not {argument:?}");
        return ExitCode::FAILURE;
    };
    let mut numbers = candidates();
    for _ in 0..count {
        let prime = numbers.recv().await.expect("the filters outlive their receiver");
        println!("{prime}");
        numbers = without_multiples(numbers, prime);
    }
    ExitCode::SUCCESS
}
