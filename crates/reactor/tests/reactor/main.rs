//! The reactor on its own, driven by hand.

mod poller;
#[cfg(unix)]
mod readiness;
mod timers;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Wake, Waker};

use wakep_reactor::{ClockKind, Locate, Reactor, wake_all};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Reactor>>> = const { RefCell::new(None) };
}

/// The reactor that this thread made last.
struct Here;

impl Locate for Here {
    fn with_reactor<T>(f: impl FnOnce(&Arc<Reactor>, usize) -> T) -> T {
        CURRENT.with_borrow(|reactor| f(reactor.as_ref().expect("the test made a reactor"), 0))
    }
}

type Timer = wakep_reactor::Timer<Here>;

fn reactor(clock: ClockKind) -> Arc<Reactor> {
    let reactor = Reactor::new(2, clock).unwrap();
    CURRENT.set(Some(Arc::clone(&reactor)));
    reactor
}

/// Waits once, wakes what that found, and returns how many wakers it was.
fn turn(reactor: &Reactor) -> usize {
    let mut wakers = Vec::new();
    reactor.try_poller().unwrap().wait(&mut wakers);
    let count = wakers.len();
    wake_all(&mut wakers);
    count
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wakes {
    fn new() -> (Arc<Self>, Waker) {
        let wakes = Arc::new(Self::default());
        (Arc::clone(&wakes), wakes.into())
    }

    fn count(&self) -> usize {
        self.0.load(SeqCst)
    }
}

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}
