//! The channels and locks that wakep's are raced against, each in its best form for the shape.

use std::future::ready;
use std::sync::Arc;

use crossfire::{AsyncRx, AsyncTx, MAsyncRx, MAsyncTx, MTx, mpmc, mpsc, spsc};
use tokio::sync::{Semaphore, mpsc as tokio_mpsc};
use tokio_util::task::TaskTracker;
use wakep_benches_harness::Suite;

use super::channel::{self, Channel, Handles, Message, Received, Shape, cloned};
use super::{limit, lock, select, threads, wait_group};
use crate::peers::{Smol, Tokio};
use crate::runtime::Spawnable;

/// Enters every peer in every workload of the groups `channels` and `locks`.
pub fn enter_peers(suite: &mut Suite) {
    channel::enter::<Tokio, TokioBounded>(suite, "tokio");
    channel::enter::<Tokio, TokioUnbounded>(suite, "tokio");
    channel::enter::<Tokio, SharedReceiver<TokioBounded>>(suite, "tokio");
    channel::enter::<Tokio, SharedReceiver<TokioUnbounded>>(suite, "tokio");
    channel::enter::<Smol, AsyncChannel>(suite, "async-channel");
    channel::enter::<Tokio, Flume>(suite, "flume");
    channel::enter::<Tokio, Kanal>(suite, "kanal");
    channel::enter::<Tokio, CrossfirePipe>(suite, "crossfire");
    channel::enter::<Tokio, CrossfireFunnel>(suite, "crossfire");
    channel::enter::<Tokio, CrossfireMany>(suite, "crossfire");
    channel::enter::<Tokio, CrossfireUnboundedFunnel>(suite, "crossfire");
    channel::enter::<Tokio, CrossfireUnboundedMany>(suite, "crossfire");

    // Only channels that document a cancelled receive as safe are selected over.
    select::enter::<Tokio, TokioBounded>(suite, "tokio");
    select::enter::<Tokio, AsyncChannel>(suite, "async-channel");
    select::enter::<Tokio, CrossfirePipe>(suite, "crossfire");

    enter_threads(suite);
    lock::enter::<Tokio, TokioMutex, TokioRwLock>(suite, "tokio");
    lock::enter::<Smol, SmolMutex, SmolRwLock>(suite, "async-lock");
    limit::enter::<Tokio, _, _, _, _>(suite, Semaphore::new, Semaphore::acquire_owned);
    wait_group::enter::<Tokio, TaskTracker>(suite);
}

fn enter_threads(suite: &mut Suite) {
    macro_rules! enter {
        ($name:literal, $open:path, $send:ident, $recv:ident) => {
            #[allow(unused_mut, reason = "only some receivers need it")]
            threads::enter(suite, $name, |capacity| {
                let (tx, mut rx) = $open(capacity);
                (move |n| tx.$send(n).is_ok(), move || rx.$recv().into_iter().next())
            });
        };
    }
    enter!("tokio", tokio_mpsc::channel, blocking_send, blocking_recv);
    enter!("std", std::sync::mpsc::sync_channel, send, recv);
    enter!("async-channel", smol::channel::bounded, send_blocking, recv_blocking);
    enter!("flume", flume::bounded, send, recv);
    enter!("kanal", kanal::bounded, send, recv);
    enter!("crossfire", spsc::bounded_blocking, send, recv);
}

/// The capacity for a channel that has no rendezvous.
fn room(shape: Shape) -> usize {
    shape.capacity.expect("it is bounded").max(1)
}

fn funnel<Tx: Clone, Rx>(shape: Shape, (tx, rx): (Tx, Rx)) -> (Vec<Tx>, Vec<Rx>) {
    (vec![tx; shape.senders], vec![rx])
}

crate::channel! {
    TokioBounded: tokio_mpsc::Sender<M>, tokio_mpsc::Receiver<M>;
    suits |shape| shape.receivers == 1 && shape.capacity.is_some();
    open |shape| funnel(shape, tokio_mpsc::channel(room(shape)));
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    TokioUnbounded: tokio_mpsc::UnboundedSender<M>, tokio_mpsc::UnboundedReceiver<M>;
    suits |shape| shape.receivers == 1 && shape.capacity.is_none();
    open |shape| funnel(shape, tokio_mpsc::unbounded_channel());
    send |tx, message| ready(tx.send(message));
    recv |rx| rx.recv();
}

/// Tokio's channels have one receiver, which several tasks share behind a mutex.
struct SharedReceiver<C>(C);

impl<C: Channel> Channel for SharedReceiver<C> {
    type Tx<M: Message> = C::Tx<M>;
    type Rx<M: Message> = Arc<tokio::sync::Mutex<C::Rx<M>>>;

    fn suits(shape: Shape) -> bool {
        shape.receivers > 1 && C::suits(Shape { receivers: 1, ..shape })
    }

    fn open<M: Message>(shape: Shape) -> Handles<Self, M> {
        let (senders, mut receivers) = C::open(shape);
        let shared = Arc::new(receivers.remove(0).into());
        (senders, vec![shared; shape.receivers])
    }

    fn send<M: Message>(
        tx: &mut C::Tx<M>,
        message: M,
    ) -> impl Future<Output = Result<(), impl Sized>> + Send {
        C::send(tx, message)
    }

    #[allow(clippy::manual_async_fn, reason = "the output is opaque in the trait")]
    fn recv<M: Message>(rx: &mut Self::Rx<M>) -> impl Future<Output: Received> + Send {
        async { Number(C::recv(&mut *rx.lock().await).await.number()) }
    }
}

/// A message that was read while its receiver was borrowed.
struct Number(Option<usize>);

impl Received for Number {
    fn number(&self) -> Option<usize> {
        self.0
    }
}

crate::channel! {
    AsyncChannel: smol::channel::Sender<M>, smol::channel::Receiver<M>;
    open |shape| cloned(shape, match shape.capacity {
        Some(_) => smol::channel::bounded(room(shape)),
        None => smol::channel::unbounded(),
    });
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    Flume: flume::Sender<M>, flume::Receiver<M>;
    open |shape| cloned(shape, shape.capacity.map_or_else(flume::unbounded, flume::bounded));
    send |tx, message| tx.send_async(message);
    recv |rx| rx.recv_async();
}

crate::channel! {
    Kanal: kanal::AsyncSender<M>, kanal::AsyncReceiver<M>;
    open |shape| {
        cloned(shape, shape.capacity.map_or_else(kanal::unbounded_async, kanal::bounded_async))
    };
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    CrossfirePipe: AsyncTx<spsc::Array<M>>, AsyncRx<spsc::Array<M>>;
    suits |shape| shape.senders == 1 && shape.receivers == 1 && shape.capacity.is_some();
    open |shape| {
        let (tx, rx) = spsc::bounded_async(room(shape));
        (vec![tx], vec![rx])
    };
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    CrossfireFunnel: MAsyncTx<mpsc::Array<M>>, AsyncRx<mpsc::Array<M>>;
    suits |shape| shape.senders > 1 && shape.receivers == 1 && shape.capacity.is_some();
    open |shape| funnel(shape, mpsc::bounded_async(room(shape)));
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    CrossfireMany: MAsyncTx<mpmc::Array<M>>, MAsyncRx<mpmc::Array<M>>;
    suits |shape| shape.receivers > 1 && shape.capacity.is_some();
    open |shape| cloned(shape, mpmc::bounded_async(room(shape)));
    send |tx, message| tx.send(message);
    recv |rx| rx.recv();
}

crate::channel! {
    CrossfireUnboundedFunnel: MTx<mpsc::List<M>>, AsyncRx<mpsc::List<M>>;
    suits |shape| shape.receivers == 1 && shape.capacity.is_none();
    open |shape| funnel(shape, mpsc::unbounded_async());
    send |tx, message| ready(tx.send(message));
    recv |rx| rx.recv();
}

crate::channel! {
    CrossfireUnboundedMany: MTx<mpmc::List<M>>, MAsyncRx<mpmc::List<M>>;
    suits |shape| shape.receivers > 1 && shape.capacity.is_none();
    open |shape| cloned(shape, mpmc::unbounded_async());
    send |tx, message| ready(tx.send(message));
    recv |rx| rx.recv();
}

crate::select_with!(TokioBounded, tokio::select);
crate::select_with!(AsyncChannel, tokio::select);
crate::select_with!(CrossfirePipe, tokio::select);

crate::lock!(TokioMutex: tokio::sync::Mutex<usize>, lock, lock);
crate::lock!(TokioRwLock: tokio::sync::RwLock<usize>, read, write);
crate::lock!(SmolMutex: smol::lock::Mutex<usize>, lock, lock);
crate::lock!(SmolRwLock: smol::lock::RwLock<usize>, read, write);

impl wait_group::Group for TaskTracker {
    fn spawn(&self, future: impl Spawnable<Output = ()>) {
        TaskTracker::spawn(self, future);
    }

    async fn wait(self) {
        self.close();
        TaskTracker::wait(&self).await;
    }
}
