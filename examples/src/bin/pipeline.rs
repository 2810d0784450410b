//! Stages joined by channels, which all stop on one signal:
//! `cargo run -p wakep-examples --bin pipeline`

use std::convert::Infallible;

use wakep::chan::{self, Receiver};
use wakep::select;
use wakep::sync::WaitGroup;

/// What every stage shares.
struct Pipeline {
    stages: WaitGroup,
    /// Nothing is ever sent. Closing it wakes every stage, as with Go's `done` channel.
    done: Receiver<Infallible>,
}

impl Pipeline {
    /// Runs a stage until it ends or the pipeline is cancelled, which drops it wherever it waits.
    fn spawn(&self, name: &'static str, stage: impl Future<Output = ()> + Send + 'static) {
        let done = self.done.clone();
        self.stages.spawn(async move {
            select! {
                () = stage => {}
                _ = done.recv() => {}
            }
            println!("{name} stopped");
        });
    }

    fn count(&self) -> Receiver<u64> {
        let (sender, output) = chan::bounded(0);
        self.spawn("count", async move {
            for number in 1.. {
                if sender.send(number).await.is_err() {
                    return;
                }
            }
        });
        output
    }

    fn map(&self, name: &'static str, input: Receiver<u64>, f: fn(u64) -> u64) -> Receiver<u64> {
        let (sender, output) = chan::bounded(0);
        self.spawn(name, async move {
            while let Ok(number) = input.recv().await
                && sender.send(f(number)).await.is_ok()
            {}
        });
        output
    }
}

#[wakep::main]
async fn main() {
    let (cancel, done) = chan::bounded(0);
    let pipeline = Pipeline { stages: WaitGroup::new(), done };
    let squares = pipeline.map("square", pipeline.count(), |number| number * number);
    let output = pipeline.map("increment", squares, |number| number + 1);

    while let Ok(number) = output.recv().await
        && number < 30
    {
        println!("{number}");
    }
    cancel.close();
    pipeline.stages.wait().await;
    println!("every stage has stopped");
}
