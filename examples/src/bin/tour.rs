//! A first tour of wakep: `cargo run -p wakep-examples --bin tour`

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use wakep::time::{sleep, timeout};
use wakep::{chan, spawn};

#[wakep::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // A task is as cheap as a goroutine. Awaiting its handle gives its result.
    let start = Instant::now();
    let tasks: Vec<_> = (1..=100_000u64).map(|n| spawn(async move { n })).collect();
    let mut sum = 0;
    for task in tasks {
        sum += task.await?;
    }
    println!("100000 tasks added up to {sum} in {:.1?}", start.elapsed());

    // Channels are Go's. With no capacity, each send waits for a receiver.
    let (sender, receiver) = chan::bounded(0);
    spawn(async move {
        for word in ["ready", "steady", "go"] {
            sender.send(word).await.expect("main receives every word");
        }
    });
    while let Ok(word) = receiver.recv().await {
        println!("received {word}");
    }

    // `select!` takes whichever is ready first, and `timeout` bounds any future.
    wakep::select! {
        () = sleep(Duration::from_millis(1)) => println!("the hare won"),
        () = sleep(Duration::from_secs(60)) => println!("the tortoise won"),
    }
    if timeout(Duration::from_millis(1), sleep(Duration::from_secs(60))).await.is_err() {
        println!("gave up on the tortoise");
    }

    // These tasks block their threads, one for each P. The Ps move to other threads, so the next
    // task still runs on time.
    let procs = wakep::Handle::current().procs();
    for _ in 0..procs {
        spawn(async { thread::sleep(Duration::from_secs(60)) });
    }
    let start = Instant::now();
    spawn(sleep(Duration::from_millis(10))).await?;
    println!("a 10ms sleep beside {procs} blocked tasks took {:.1?}", start.elapsed());

    // As in Go, the program ends with `main`, whatever its tasks are doing.
    Ok(())
}
