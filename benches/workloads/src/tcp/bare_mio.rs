//! Echo with no runtime: the floor that the kernel sets. Each thread polls both ends of its own
//! connections, and makes one read and one write an event.

use std::io::{self, Read, Write};
use std::thread;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use wakep_benches_harness::{Measured, Params};

use super::{MESSAGE, message};

pub(super) fn run(params: &Params) -> Measured {
    let (connections, trips) = (params.arg("connections"), params.count);
    let threads = params.procs.min(connections);
    let share = |thread| Loop::new((connections + thread) / threads).expect("loopback connects");
    let mut loops = Vec::from_iter((0..threads).map(share));
    params.time_rounds(|| {
        thread::scope(|scope| {
            for each in &mut loops {
                scope.spawn(|| each.round(trips).expect("the echo works"));
            }
        });
        connections * trips
    })
}

struct Loop {
    poll: Poll,
    /// Indexed by token: a client, then its server.
    ends: Vec<TcpStream>,
}

impl Loop {
    fn new(connections: usize) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        let (poll, mut ends) = (Poll::new()?, Vec::new());
        for _ in 0..connections {
            for end in [std::net::TcpStream::connect(listener.local_addr()?)?, listener.accept()?.0]
            {
                end.set_nodelay(true)?;
                end.set_nonblocking(true)?;
                let mut end = TcpStream::from_std(end);
                poll.registry().register(&mut end, Token(ends.len()), Interest::READABLE)?;
                ends.push(end);
            }
        }
        Ok(Self { poll, ends })
    }

    fn round(&mut self, trips: usize) -> io::Result<()> {
        let mut events = Events::with_capacity(self.ends.len());
        let mut done = vec![0; self.ends.len() / 2];
        let (mut unfinished, mut buffer) = (done.len(), [0; 2 * MESSAGE]);
        for client in self.ends.iter_mut().step_by(2) {
            client.write_all(&message(0))?;
        }
        while unfinished > 0 {
            match self.poll.poll(&mut events, None) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            }
            for Token(token) in events.iter().map(|event| event.token()) {
                let (end, trip) = (&mut self.ends[token], &mut done[token / 2]);
                let length = match end.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
                    result => result?,
                };
                if token % 2 == 1 {
                    end.write_all(&buffer[..length])?;
                    continue;
                }
                assert_eq!(buffer[..length], message(*trip));
                *trip += 1;
                if *trip < trips {
                    end.write_all(&message(*trip))?;
                } else {
                    unfinished -= 1;
                }
            }
        }
        Ok(())
    }
}
