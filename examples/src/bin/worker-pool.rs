//! A fixed number of workers share a queue of jobs: `cargo run -p wakep-examples --bin worker-pool`

use std::time::Duration;

use wakep::chan::{self, Receiver, Sender};
use wakep::spawn;
use wakep::time::sleep;

const WORKERS: usize = 4;
const JOBS: u64 = 12;

/// Takes jobs until there are no more, or nobody wants the results.
async fn work(worker: usize, jobs: Receiver<u64>, results: Sender<String>) {
    while let Ok(job) = jobs.recv().await {
        // Stands for a request to another service.
        sleep(Duration::from_millis(10)).await;
        if results.send(format!("worker {worker}: {job} squared is {}", job * job)).await.is_err() {
            return;
        }
    }
}

#[wakep::main]
async fn main() {
    // The queue is bounded, so the producer waits while the workers are behind.
    let (job_sender, jobs) = chan::bounded(WORKERS);
    let (result_sender, results) = chan::bounded(WORKERS);
    for worker in 1..=WORKERS {
        spawn(work(worker, jobs.clone(), result_sender.clone()));
    }
    // A channel closes with its last sender. So `results` ends once every worker has, with no
    // wait group and no call of `close`.
    drop(result_sender);

    spawn(async move {
        for job in 1..=JOBS {
            job_sender.send(job).await.expect("main keeps a receiver");
        }
    });
    while let Ok(result) = results.recv().await {
        println!("{result}");
    }
}
