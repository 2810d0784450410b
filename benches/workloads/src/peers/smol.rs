use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures::{AsyncReadExt, AsyncWriteExt, FutureExt};
use smol::{Async, Task, Timer, channel, future};
use wakep_benches_harness::Params;

use crate::runtime::{Executor, Runtime, Spawnable};

static EXECUTOR: smol::Executor<'static> = smol::Executor::new();

/// One smol `Executor`, run by several threads that also drive its reactor.
#[derive(Debug)]
pub struct Smol {
    stop: channel::Sender<()>,
    threads: Vec<JoinHandle<()>>,
}

impl Executor for Smol {
    const NAME: &'static str = "smol";

    type Join<T: Send + 'static> = Task<T>;

    fn start(params: &Params) -> Self {
        let (stop, stopped) = channel::bounded::<()>(1);
        let start_thread = |stopped: channel::Receiver<()>| {
            thread::spawn(move || smol::block_on(EXECUTOR.run(stopped.recv().map(drop))))
        };
        Self { stop, threads: vec![stopped; params.procs].into_iter().map(start_thread).collect() }
    }

    /// Not `smol::block_on`, which would make this thread one more that drives the reactor.
    fn block_on<F: Future>(&self, future: F) -> F::Output {
        future::block_on(future)
    }

    fn submit(&self, future: impl Spawnable<Output = ()>) {
        Self::detach(future);
    }

    fn spawn<F: Spawnable>(future: F) -> Task<F::Output> {
        EXECUTOR.spawn(future)
    }

    fn detach(future: impl Spawnable<Output = ()>) {
        EXECUTOR.spawn(future).detach();
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        future::yield_now()
    }
}

impl Drop for Smol {
    fn drop(&mut self) {
        self.stop.close();
        for thread in self.threads.drain(..) {
            thread.join().expect("a worker does not panic");
        }
    }
}

impl Runtime for Smol {
    type Listener = Async<TcpListener>;
    type Stream = Async<TcpStream>;

    fn sleep(duration: Duration) -> impl Future<Output = ()> + Send {
        Timer::after(duration).map(drop)
    }

    fn sleep_until(deadline: Instant) -> impl Future<Output = ()> + Send {
        Timer::at(deadline).map(drop)
    }

    fn timeout<F: Future + Send>(
        limit: Duration,
        future: F,
    ) -> impl Future<Output = Option<F::Output>> + Send {
        future::or(future.map(Some), Timer::after(limit).map(|_| None))
    }

    fn spawn_blocking<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        smol::unblock(call)
    }

    fn listener(listener: TcpListener) -> io::Result<Self::Listener> {
        Async::new_nonblocking(listener)
    }

    async fn accept(listener: &Self::Listener) -> io::Result<Self::Stream> {
        let (stream, _) = listener.accept().await?;
        stream.get_ref().set_nodelay(true).map(|()| stream)
    }

    async fn connect(address: SocketAddr) -> io::Result<Self::Stream> {
        let stream = Async::<TcpStream>::connect(address).await?;
        stream.get_ref().set_nodelay(true).map(|()| stream)
    }

    async fn read(stream: &mut Self::Stream, buffer: &mut [u8]) -> io::Result<usize> {
        stream.read(buffer).await
    }

    async fn write_all(stream: &mut Self::Stream, bytes: &[u8]) -> io::Result<()> {
        stream.write_all(bytes).await
    }
}

#[cfg(feature = "http")]
impl crate::http::Hyper for Smol {
    type Io = smol_hyper::rt::FuturesIo<Self::Stream>;

    fn io(stream: Self::Stream) -> Self::Io {
        Self::Io::new(stream)
    }
}
