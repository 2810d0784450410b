//! Echo with a task at each end of each connection.

use std::{io, mem};

use futures::future::try_join_all;
use wakep_benches_harness::{Measured, Params};

use super::{MESSAGE, message};
use crate::runtime::{Runtime, listen};

pub(super) fn run<R: Runtime>(params: &Params) -> Measured {
    let (runtime, connections, trips) = (R::start(params), params.arg("connections"), params.count);
    let mut clients = runtime.run(connect::<R>(connections)).expect("loopback connects");
    params.time_rounds(|| {
        let tasks = mem::take(&mut clients).into_iter().map(move |s| R::spawn(ask::<R>(s, trips)));
        clients = runtime.run(async { try_join_all(tasks).await }).expect("the echo works");
        connections * trips
    })
}

async fn connect<R: Runtime>(connections: usize) -> io::Result<Vec<R::Stream>> {
    let (listener, address) = listen();
    let listener = R::listener(listener)?;
    let mut clients = Vec::new();
    for _ in 0..connections {
        clients.push(R::connect(address).await?);
        let stream = R::accept(&listener).await?;
        R::detach(async { answer::<R>(stream).await.expect("the echo works") });
    }
    Ok(clients)
}

async fn answer<R: Runtime>(mut stream: R::Stream) -> io::Result<()> {
    // Larger than a message, so that a short read can show that the socket is drained.
    let mut buffer = [0; 2 * MESSAGE];
    while let length @ 1.. = R::read(&mut stream, &mut buffer).await? {
        R::write_all(&mut stream, &buffer[..length]).await?;
    }
    Ok(())
}

async fn ask<R: Runtime>(mut stream: R::Stream, trips: usize) -> io::Result<R::Stream> {
    let mut buffer = [0; 2 * MESSAGE];
    for trip in 0..trips {
        R::write_all(&mut stream, &message(trip)).await?;
        // Loopback does not split so small a write.
        let length = R::read(&mut stream, &mut buffer).await?;
        assert_eq!(buffer[..length], message(trip));
    }
    Ok(stream)
}
