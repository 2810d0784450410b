//! wakep's channels, `select!`, locks and wait group as contenders.

use wakep::chan;
use wakep::sync::{Semaphore, WaitGroup};
use wakep_benches_harness::{SUBJECT, Suite};
use wakep_benches_workloads::runtime::Spawnable;
use wakep_benches_workloads::sync::{self, channel, limit, lock, select, threads, wait_group};
use wakep_benches_workloads::{self as workloads};

use crate::contender::Wakep;

pub fn enter(suite: &mut Suite) {
    channel::enter::<Wakep, Channel>(suite, SUBJECT);
    select::enter::<Wakep, Channel>(suite, SUBJECT);
    threads::enter(suite, SUBJECT, |capacity| {
        let (tx, rx) = chan::bounded(capacity);
        (move |n| tx.send_blocking(n).is_ok(), move || rx.recv_blocking().ok())
    });
    lock::enter::<Wakep, Mutex, RwLock>(suite, SUBJECT);
    limit::enter::<Wakep, _, _, _, _>(suite, Semaphore::new, Semaphore::acquire_owned);
    wait_group::enter::<Wakep, Group>(suite);

    sync::enter_peers(suite);
}

workloads::channel! {
    Channel: chan::Sender<M>, chan::Receiver<M>;
    open |shape| channel::cloned(shape, shape.capacity.map_or_else(chan::unbounded, chan::bounded));
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

workloads::select_with!(Channel, wakep::select);
workloads::lock!(Mutex: wakep::sync::Mutex<usize>, lock, lock);
workloads::lock!(RwLock: wakep::sync::RwLock<usize>, read, write);

#[derive(Default)]
struct Group(WaitGroup);

impl wait_group::Group for Group {
    fn spawn(&self, future: impl Spawnable<Output = ()>) {
        self.0.spawn(future);
    }

    async fn wait(self) {
        self.0.wait().await;
    }
}
