//! Timers and sockets beside tasks that hog their thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use wakep::io::prelude::*;
use wakep::net::TcpStream;
use wakep::time::{Duration, Instant, interval, sleep};
use wakep::{Runtime, spawn, yield_now};
use wakep_testkit::{eventually, time_limit};

use crate::run;
use crate::tcp::pair;

const MILLISECOND: Duration = Duration::from_millis(1);

/// Returns a stream whose other end a task echoes.
async fn echo() -> TcpStream {
    let (client, server) = pair().await;
    spawn(async move { wakep::io::copy(&server, &mut &server).await });
    client
}

/// The hog keeps its thread until the ticker and the echo have both gone on, or else for ever.
fn a_ticker_and_an_echo_outlast(hog: fn()) {
    let _limit = time_limit();
    for procs in [1, 4] {
        let runtime = Runtime::builder().procs(procs).build().unwrap();
        let mut client = runtime.block_on(echo()).into_std().unwrap();
        client.set_nonblocking(false).unwrap();
        let (stuck, ticks) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
        let (hogging, counted) = (stuck.clone(), ticks.clone());
        runtime.spawn(async move {
            let mut ticker = interval(10 * MILLISECOND);
            loop {
                ticker.tick().await;
                counted.fetch_add(1, SeqCst);
            }
        });
        runtime.spawn(async move {
            // The runtime is idle when this ends, so the thread that polled is the one that sticks.
            sleep(25 * MILLISECOND).await;
            hogging.store(true, SeqCst);
            while hogging.load(SeqCst) {
                hog();
            }
        });
        eventually(|| stuck.load(SeqCst));
        let before = ticks.load(SeqCst);
        for sent in 0..20 {
            let mut received = [0];
            std::io::Write::write_all(&mut client, &[sent]).unwrap();
            std::io::Read::read_exact(&mut client, &mut received).unwrap();
            assert_eq!(received, [sent]);
        }
        eventually(|| ticks.load(SeqCst) > before + 5);
        stuck.store(false, SeqCst);
    }
}

#[test]
fn a_task_that_blocks_after_a_timer_stops_neither_timers_nor_sockets() {
    a_ticker_and_an_echo_outlast(|| thread::sleep(20 * MILLISECOND));
}

#[test]
fn a_task_that_spins_after_a_timer_stops_neither_timers_nor_sockets() {
    a_ticker_and_an_echo_outlast(std::hint::spin_loop);
}

#[test]
fn on_one_p_sockets_and_timers_get_a_turn_at_about_each_yield_of_long_work() {
    const TURNS: usize = 20;
    run(async {
        let (mut client, yields) = (echo().await, Arc::new(AtomicUsize::new(0)));
        let counted = yields.clone();
        let work = spawn(async move {
            loop {
                let start = Instant::now();
                while start.elapsed() < 2 * MILLISECOND {}
                counted.fetch_add(1, SeqCst);
                yield_now().await;
            }
        });
        for _ in 0..TURNS {
            sleep(MILLISECOND).await;
        }
        let for_timers = yields.swap(0, SeqCst);
        // Each round trip is two turns.
        for sent in 0..TURNS as u8 / 2 {
            client.write_u8(sent).await.unwrap();
            assert_eq!(client.read_u8().await.unwrap(), sent);
        }
        let for_sockets = yields.load(SeqCst);
        work.abort();
        assert!(for_timers.max(for_sockets) <= 4 * TURNS, "{for_timers} and {for_sockets} yields");
    });
}
