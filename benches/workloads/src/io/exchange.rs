//! Small messages that bounce between two tasks, over UDP and Unix streams.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use wakep_benches_harness::{Suite, Workload};

use super::sampled::{self, Client};
use super::{GROUP, Io};

const MESSAGE: usize = 64;

/// Larger than a message, so that a short read can show that a stream is drained.
type Buffer = [u8; 2 * MESSAGE];

pub(super) fn enter<R: Io>(suite: &mut Suite) {
    for (suffix, clients, who) in
        [("", 32, "32 pairs of tasks bounce"), ("-one", 1, "Two tasks bounce")]
    {
        let workload = |name, over| {
            let method = format!("{who} {MESSAGE} bytes over {over}.");
            let workload = Workload::new(GROUP, format!("{name}{suffix}"), method);
            sampled::metrics(workload.count(4_000 / clients).arg("clients", clients), 1.0)
        };
        let udp = workload("udp-ping", "loopback UDP");
        suite.add(udp, R::NAME, |params| sampled::run::<R, _, _>(params, Udp::<R>::start));
        let unix = workload("unix-echo", "a Unix stream");
        suite.add(unix, R::NAME, |params| sampled::run::<R, _, _>(params, Unix::<R>::start));
    }
}

struct Udp<R: Io> {
    socket: R::Udp,
    server: SocketAddr,
}

impl<R: Io> Udp<R> {
    fn bind() -> io::Result<(SocketAddr, R::Udp)> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_nonblocking(true)?;
        Ok((socket.local_addr()?, R::udp(socket)?))
    }

    async fn start() -> io::Result<Self> {
        let (server, socket) = Self::bind()?;
        R::detach(async move {
            let buffer: &mut Buffer = &mut [0; _];
            // It ends with the runtime.
            while let Ok((length, sender)) = R::recv_from(&socket, buffer).await {
                R::send_to(&socket, &buffer[..length], sender).await.expect("loopback sends");
            }
        });
        Ok(Self { socket: Self::bind()?.1, server })
    }
}

impl<R: Io> Client for Udp<R> {
    async fn request(&mut self, number: usize) -> io::Result<()> {
        let (message, buffer): (_, &mut Buffer) = ([number as u8; MESSAGE], &mut [0; _]);
        R::send_to(&self.socket, &message, self.server).await?;
        let (length, sender) = R::recv_from(&self.socket, buffer).await?;
        assert_eq!((&buffer[..length], sender), (&message[..], self.server));
        Ok(())
    }
}

struct Unix<R: Io>(R::Unix);

impl<R: Io> Unix<R> {
    async fn start() -> io::Result<Self> {
        let (client, mut server) = R::unix_pair()?;
        R::detach(async move {
            let buffer: &mut Buffer = &mut [0; _];
            while let Ok(length @ 1..) = R::unix_read(&mut server, buffer).await {
                R::unix_write_all(&mut server, &buffer[..length]).await.expect("the echo works");
            }
        });
        Ok(Self(client))
    }
}

impl<R: Io> Client for Unix<R> {
    async fn request(&mut self, number: usize) -> io::Result<()> {
        let (message, buffer): (_, &mut Buffer) = ([number as u8; MESSAGE], &mut [0; _]);
        R::unix_write_all(&mut self.0, &message).await?;
        let length = R::unix_read(&mut self.0, buffer).await?;
        assert_eq!(buffer[..length], message);
        Ok(())
    }
}
