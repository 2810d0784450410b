//! Three faults to find with wakep's diagnostics, as `docs/diagnostics.md` shows:
//! `WAKEP_DEBUG=blocked=10 cargo run -p wakep-examples --bin faults blocking`

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

use wakep::sync::Mutex;
use wakep::task::Builder;
use wakep::time::{interval, sleep};
use wakep::{Handle, JoinError, chan};

const MILLISECOND: Duration = Duration::from_millis(1);

#[wakep::main]
async fn main() -> Result<ExitCode, JoinError> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["blocking"] => blocking("load config").await?,
        ["blocking", name] => blocking(name).await?,
        ["deadlock"] => deadlock().await?,
        ["leak"] => leak().await,
        _ => {
            eprintln!("usage: faults blocking [TASK NAME] | deadlock | leak");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// One task sleeps and another computes, each for many beats of a heartbeat.
async fn blocking(name: &str) -> Result<(), JoinError> {
    Builder::new().name("heartbeat").spawn(async {
        let mut beats = interval(MILLISECOND);
        loop {
            beats.tick().await;
            compute(MILLISECOND / 5);
        }
    });
    sleep(4 * MILLISECOND).await;
    Builder::new().name(name).spawn(async { thread::sleep(20 * MILLISECOND) }).await?;
    sleep(3 * MILLISECOND).await;
    Builder::new().name("hash password").spawn(async { compute(15 * MILLISECOND) }).await?;
    sleep(3 * MILLISECOND).await;
    Ok(())
}

fn compute(span: Duration) {
    let start = Instant::now();
    while start.elapsed() < span {}
}

/// Two transfers lock the same two accounts in opposite orders. It never returns.
async fn deadlock() -> Result<(), JoinError> {
    let [alice, bob] = [100, 50].map(|balance| Arc::new(Mutex::new(balance)));
    let there = Builder::new().name("alice pays bob").spawn(transfer(alice.clone(), bob.clone()));
    let back = Builder::new().name("bob pays alice").spawn(transfer(bob, alice));
    there.await.and(back.await)
}

async fn transfer(from: Arc<Mutex<i64>>, to: Arc<Mutex<i64>>) {
    let mut from = from.lock().await;
    sleep(200 * MILLISECOND).await;
    *to.lock().await += 10;
    *from -= 10;
}

/// Each request asks three replicas and takes the first answer. The other two can never send.
async fn leak() {
    let mut history = Vec::new();
    for request in 1..=1000 {
        let (answer, answers) = chan::bounded(0);
        for replica in 0..3 {
            let answer = answer.clone();
            wakep::spawn(async move { answer.send(replica).await });
        }
        history.push((answers.recv().await, answers));
        sleep(MILLISECOND).await;
        if request % 250 == 0 {
            println!("{request} requests, {} tasks", Handle::current().metrics().live_tasks);
        }
    }
    println!("{}", Handle::current().dump());
}
