//! Messages between tasks.

use wakep_benches_harness::{Against, Measured, Metric, Params, Suite, Workload};

use super::triangle;
use crate::runtime::Executor;

/// How many handles a channel has, and its capacity, which is `None` if it is unbounded.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Tasks that send.
    pub senders: usize,
    /// Tasks that receive.
    pub receivers: usize,
    /// A channel that has no rendezvous takes zero for one.
    pub capacity: Option<usize>,
}

impl Shape {
    pub(super) fn pipe(capacity: usize) -> Self {
        Self { senders: 1, receivers: 1, capacity: Some(capacity) }
    }
}

/// What a channel carries.
pub trait Message: Send + Unpin + 'static {
    /// A message that holds `number`.
    fn new(number: usize) -> Self;
    /// The number that it holds.
    fn number(&self) -> usize;
}

impl<const WORDS: usize> Message for [usize; WORDS] {
    fn new(number: usize) -> Self {
        [number; WORDS]
    }

    fn number(&self) -> usize {
        std::hint::black_box(self)[WORDS - 1]
    }
}

/// Eight bytes.
pub type Small = [usize; 1];
/// 56 bytes.
type Medium = [usize; 7];
/// 256 bytes.
type Large = [usize; 32];

/// A kind of channel.
pub trait Channel: 'static {
    /// Sends.
    type Tx<M: Message>: Send + 'static;
    /// Receives.
    type Rx<M: Message>: Send + 'static;

    /// Whether it is its crate's best choice for `shape`.
    fn suits(_shape: Shape) -> bool {
        true
    }

    /// Makes one, with all its handles.
    fn open<M: Message>(shape: Shape) -> Handles<Self, M>;

    /// Fails if the channel is closed. It is the crate's own future: a wrapper would copy messages.
    fn send<M: Message>(
        tx: &mut Self::Tx<M>,
        message: M,
    ) -> impl Future<Output = Result<(), impl Sized>> + Send;

    /// Gives no message if the channel is closed and empty.
    fn recv<M: Message>(rx: &mut Self::Rx<M>) -> impl Future<Output: Received> + Send;
}

/// What a receive gives.
pub trait Received: Send {
    /// The number in the message, if there is one.
    fn number(&self) -> Option<usize>;
}

impl<M: Message> Received for Option<M> {
    fn number(&self) -> Option<usize> {
        self.as_ref().map(M::number)
    }
}

impl<M: Message, E: Send> Received for Result<M, E> {
    fn number(&self) -> Option<usize> {
        self.as_ref().ok().map(M::number)
    }
}

/// The senders and receivers of one channel.
pub type Handles<C, M> = (Vec<<C as Channel>::Tx<M>>, Vec<<C as Channel>::Rx<M>>);

/// Implements [`Channel`] from expressions for opening, sending and receiving.
#[macro_export]
macro_rules! channel {
    (
        $name:ident: $tx:ty, $rx:ty;
        $(suits |$suited:ident| $suits:expr;)?
        open |$shape:ident| $open:expr;
        send |$sender:ident, $message:ident| $send:expr;
        recv |$receiver:ident| $recv:expr;
    ) => {
        struct $name;

        impl $crate::sync::channel::Channel for $name {
            type Tx<M: $crate::sync::channel::Message> = $tx;
            type Rx<M: $crate::sync::channel::Message> = $rx;

            $(fn suits($suited: $crate::sync::channel::Shape) -> bool { $suits })?

            fn open<M: $crate::sync::channel::Message>(
                $shape: $crate::sync::channel::Shape,
            ) -> $crate::sync::channel::Handles<Self, M> {
                $open
            }

            fn send<M: $crate::sync::channel::Message>(
                $sender: &mut $tx,
                $message: M,
            ) -> impl Future<Output = Result<(), impl Sized>> + Send {
                $send
            }

            fn recv<M: $crate::sync::channel::Message>(
                $receiver: &mut $rx,
            ) -> impl Future<Output: $crate::sync::channel::Received> + Send {
                $recv
            }
        }
    };
}

/// Clones a sender and a receiver into the handles of `shape`.
pub fn cloned<Tx: Clone, Rx: Clone>(shape: Shape, (tx, rx): (Tx, Rx)) -> (Vec<Tx>, Vec<Rx>) {
    (vec![tx; shape.senders], vec![rx; shape.receivers])
}

pub(super) fn pipe<C: Channel>(capacity: usize) -> (C::Tx<Small>, C::Rx<Small>) {
    let (mut senders, mut receivers) = C::open(Shape::pipe(capacity));
    (senders.remove(0), receivers.remove(0))
}

/// Go has no unbounded channel. This asks it for one that holds a whole round.
const GO_UNBOUNDED: usize = 1 << 30;

/// Enters the channel `C` on the executor `R`, in the workloads that it suits.
pub fn enter<R: Executor, C: Channel>(suite: &mut Suite, name: &'static str) {
    for capacity in [0, 1].into_iter().filter(|&capacity| C::suits(Shape::pipe(capacity))) {
        for (kind, tasks) in [("ping-pong", 2), ("ring", 503)] {
            let method = format!(
                "{tasks} tasks pass a token round channels of capacity {capacity}, or of 1 where \
                 there is no rendezvous."
            );
            let mut workload = Workload::new("channels", format!("{kind}-{capacity}"), method)
                .count(100_000)
                .arg("tasks", tasks)
                .arg("capacity", capacity)
                .go("ring")
                .metric(Metric::TIME)
                .target("tokio", 3.0)
                .target("go", 1.6)
                .target(Against::BestRustPeer, 1.0);
            if (tasks, capacity) == (503, 1) {
                workload = workload.headline();
            }
            suite.add(workload, name, ring::<R, C>);
        }
    }
    for (kind, senders, receivers) in [("fan-in", 8, 1), ("fan-out", 1, 8), ("many", 8, 8)] {
        for capacity in [Some(16), Some(128), Some(1024), None] {
            let shape = Shape { senders, receivers, capacity };
            enter_flow::<R, C, Small>(suite, name, kind, shape);
            if capacity != Some(128) {
                enter_flow::<R, C, Large>(suite, name, kind, shape);
            }
        }
    }
    enter_flow::<R, C, Small>(suite, name, "pipe", Shape::pipe(1024));
    let odd = Shape { senders: 3, receivers: 5, capacity: Some(100) };
    enter_flow::<R, C, Medium>(suite, name, "many", odd);
    let meeting = Shape { senders: 8, receivers: 8, capacity: Some(0) };
    enter_flow::<R, C, Small>(suite, name, "many", meeting);
    let crowd = Shape { senders: 1000, receivers: 1, capacity: Some(64) };
    enter_flow::<R, C, Small>(suite, name, "crowd", crowd);
    if C::suits(Shape::pipe(1)) {
        let plain = |title, method, count| {
            let workload = Workload::new("channels", title, method).count(count);
            workload.metric(Metric::TIME).target(Against::BestRustPeer, 1.0)
        };
        let method = "One task sends to itself and receives.";
        suite.add(plain("chan-alone", method, 200_000).go("chanAlone"), name, alone::<R, C>);
        let method = "Makes a channel of capacity 1, passes one message and drops it.";
        suite.add(plain("chan-create", method, 50_000), name, create::<R, C>);
        let method = "`main` and a task pass a token to and fro.";
        suite.add(plain("chan-main", method, 2_000), name, from_main::<R, C>);
    }
}

fn enter_flow<R: Executor, C: Channel, M: Message>(
    suite: &mut Suite,
    name: &'static str,
    kind: &str,
    shape: Shape,
) {
    if !C::suits(shape) {
        return;
    }
    let Shape { senders, receivers, capacity } = shape;
    let bytes = size_of::<M>();
    let room = capacity.map_or("unbounded".into(), |capacity| capacity.to_string());
    let method = format!(
        "{senders} tasks send messages of {bytes} bytes to {receivers}; the capacity is {room}."
    );
    let mut workload = Workload::new("channels", format!("{kind}-{room}-{bytes}b"), method)
        .count(100_000)
        .arg("senders", senders)
        .arg("receivers", receivers)
        .arg("capacity", capacity.unwrap_or(GO_UNBOUNDED))
        .go(match bytes {
            8 => "flowSmall",
            56 => "flowMedium",
            _ => "flowLarge",
        })
        .metric(Metric::TIME)
        .target("tokio", 4.0)
        .target("go", 1.4)
        .target(Against::BestRustPeer, 1.0);
    if (kind, capacity, bytes) == ("fan-in", Some(128), size_of::<Small>()) {
        workload = workload.headline();
    }
    suite.add(workload, name, move |params| flow::<R, C, M>(params, shape));
}

/// Adds one to each token and passes it on.
async fn relay<C: Channel>(mut rx: C::Rx<Small>, mut tx: C::Tx<Small>) {
    while let Some(token) = C::recv(&mut rx).await.number() {
        assert!(C::send(&mut tx, [token + 1]).await.is_ok());
    }
}

/// Builds a ring of `tasks`, of which the caller is one, and sends a token round `laps` times.
async fn circulate<R: Executor, C: Channel>(tasks: usize, capacity: usize, laps: usize) -> usize {
    let (mut first, mut last) = pipe::<C>(capacity);
    for _ in 1..tasks {
        let (tx, rx) = pipe::<C>(capacity);
        R::detach(relay::<C>(std::mem::replace(&mut last, rx), tx));
    }
    let mut token = 0;
    for _ in 0..laps {
        assert!(C::send(&mut first, [token + 1]).await.is_ok());
        token = C::recv(&mut last).await.number().expect("the ring is whole");
    }
    assert_eq!(token, laps * tasks);
    drop(first);
    assert!(C::recv(&mut last).await.number().is_none());
    token
}

fn ring<R: Executor, C: Channel>(params: &Params) -> Measured {
    let (executor, tasks, capacity) =
        (R::start(params), params.arg("tasks"), params.arg("capacity"));
    let laps = params.count.div_ceil(tasks);
    params.time_rounds(|| executor.run(circulate::<R, C>(tasks, capacity, laps)))
}

fn from_main<R: Executor, C: Channel>(params: &Params) -> Measured {
    let executor = R::start(params);
    params.time_rounds(|| executor.block_on(circulate::<R, C>(2, 1, params.count)))
}

fn flow<R: Executor, C: Channel, M: Message>(params: &Params, shape: Shape) -> Measured {
    let (executor, each) = (R::start(params), params.count.div_ceil(shape.senders));
    params.time_rounds(|| {
        let sum = executor.run(async move {
            let (senders, receivers) = C::open::<M>(shape);
            let sum = R::sum_in_order(receivers.into_iter().map(async |mut rx| {
                let mut sum = 0;
                while let Some(number) = C::recv(&mut rx).await.number() {
                    sum += number;
                }
                sum
            }));
            for mut tx in senders {
                R::detach(async move {
                    for number in 1..=each {
                        assert!(C::send(&mut tx, M::new(number)).await.is_ok());
                    }
                });
            }
            sum.await
        });
        assert_eq!(sum, shape.senders * triangle(each));
        shape.senders * each
    })
}

fn alone<R: Executor, C: Channel>(params: &Params) -> Measured {
    let (executor, count) = (R::start(params), params.count);
    params.time_rounds(|| {
        executor.run(async move {
            let (mut tx, mut rx) = pipe::<C>(16);
            for number in 0..count {
                assert!(C::send(&mut tx, [number]).await.is_ok());
                assert_eq!(C::recv(&mut rx).await.number(), Some(number));
            }
            count
        })
    })
}

fn create<R: Executor, C: Channel>(params: &Params) -> Measured {
    let (executor, count) = (R::start(params), params.count);
    params.time_rounds(|| {
        executor.run(async move {
            for number in 0..count {
                let (mut tx, mut rx) = pipe::<C>(1);
                assert!(C::send(&mut tx, [number]).await.is_ok());
                assert_eq!(C::recv(&mut rx).await.number(), Some(number));
            }
            count
        })
    })
}
