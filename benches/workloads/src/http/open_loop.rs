//! Sends HTTP requests on a fixed schedule, whatever the server does.
//!
//! Each request is due at a set time, and the next free connection sends it. Its latency runs from
//! when it was due, so a stall is charged to every request that it held up, even one that could not
//! be sent because every connection was waiting.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

const REQUEST: &[u8] = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
/// The time allowed for each connection's thread to start before the first request is due.
const THREAD_START: Duration = Duration::from_micros(200);

/// A schedule of requests for `/`.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// How many to send.
    pub requests: usize,
    /// The time from one to the next.
    pub interval: Duration,
    /// How many can be outstanding.
    pub connections: usize,
}

/// One answered request.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    /// From when it was due until the whole response had come.
    pub latency: Duration,
    /// Which of the expected bodies it had.
    pub body: &'static str,
}

impl Load {
    /// Sends the requests to `address`, after one untimed request on each connection.
    ///
    /// # Panics
    ///
    /// If a connection fails, or a response is not a 200 with one of `bodies`.
    pub fn run(self, address: SocketAddr, bodies: &[&'static str]) -> Vec<Reply> {
        let connect = |_| {
            let mut stream = TcpStream::connect(address)?;
            stream.set_nodelay(true)?;
            exchange(&mut stream, bodies).map(|_| stream)
        };
        let streams: io::Result<Vec<_>> = (0..self.connections).map(connect).collect();
        let (next, start) =
            (AtomicUsize::new(0), Instant::now() + THREAD_START * self.connections as u32);
        let client = &|mut stream| {
            let mut replies = Vec::new();
            // Relaxed: the count guards no data.
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < self.requests
            {
                let due = start + self.interval * index as u32;
                thread::sleep(due.saturating_duration_since(Instant::now()));
                let body = exchange(&mut stream, bodies).expect("the server answers");
                replies.push(Reply { latency: due.elapsed(), body });
            }
            // Kept open, so that closing it does not disturb the last requests of the others.
            (replies, stream)
        };
        thread::scope(|scope| {
            let streams = streams.expect("the server accepts and answers").into_iter();
            let clients = Vec::from_iter(streams.map(|stream| scope.spawn(move || client(stream))));
            let ended =
                Vec::from_iter(clients.into_iter().map(|c| c.join().expect("a client ends")));
            ended.into_iter().flat_map(|(replies, _)| replies).collect()
        })
    }
}

fn exchange(stream: &mut TcpStream, bodies: &[&'static str]) -> io::Result<&'static str> {
    stream.write_all(REQUEST)?;
    let (mut buffer, mut length) = ([0; 1024], 0);
    loop {
        let read = stream.read(&mut buffer[length..])?;
        length += read;
        let response = String::from_utf8_lossy(&buffer[..length]);
        let (head, body) = response.split_once("\r\n\r\n").unwrap_or(("", ""));
        match bodies.iter().find(|expected| expected.starts_with(body)) {
            Some(&expected) if expected == body && head.starts_with("HTTP/1.1 200 ") => {
                return Ok(expected);
            }
            Some(&expected) if expected != body && read > 0 => {}
            _ => return Err(io::Error::other(format!("an unexpected response: {response:?}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;
    use wakep_testkit::limited;

    const GOOD: &str = "HTTP/1.1 200 OK\r\n\r\nhello";
    const LOAD: Load = Load { requests: 20, interval: Duration::from_millis(1), connections: 1 };

    /// Answers one connection, stalling before the first timed response.
    fn mock(response: &'static str, stall: Duration) -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            for request in 0.. {
                if stream.read_exact(&mut [0; REQUEST.len()]).is_err() {
                    break;
                }
                thread::sleep(if request == 1 { stall } else { Duration::ZERO });
                stream.write_all(response.as_bytes()).unwrap();
            }
        });
        address
    }

    #[test]
    fn a_stall_is_charged_to_every_request_that_fell_due_in_it() {
        let stall = Duration::from_millis(100);
        let replies = limited(|| LOAD.run(mock(GOOD, stall), &["hello"]));
        assert_eq!(replies.len(), LOAD.requests);
        let least = stall - LOAD.interval * LOAD.requests as u32;
        assert!(replies.iter().all(|reply| reply.latency >= least), "{replies:?}");
    }

    #[test]
    #[should_panic(expected = "an unexpected response")]
    fn a_wrong_body_fails_the_run() {
        limited(|| LOAD.run(mock(GOOD, Duration::ZERO), &["other"]));
    }

    #[test]
    #[should_panic(expected = "an unexpected response")]
    fn a_wrong_status_fails_the_run() {
        limited(|| LOAD.run(mock("HTTP/1.1 500 Oops\r\n\r\nhello", Duration::ZERO), &["hello"]));
    }
}
