//! Both ends of the pipe between a server under test and the harness that loads it.
//!
//! The server prints its address, answers each line of input with its CPU time in nanoseconds, and
//! exits when its input ends.

use std::io::{self, BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{self, ChildStdin, ChildStdout};
use std::str::FromStr;
use std::time::Duration;

use crate::sys;

/// Announces a server that other threads run on `address`, and exits once it has been measured.
pub fn serve(address: SocketAddr) -> ! {
    println!("{address}");
    for _ in io::stdin().lines().map_while(Result::ok) {
        println!("{}", sys::cpu_time().as_nanos());
    }
    process::exit(0)
}

/// A contender that is serving in another process.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Server {
    pub(crate) fn attach(input: ChildStdin, output: ChildStdout) -> Result<Self, String> {
        let mut output = BufReader::new(output);
        let address = read_line(&mut output).ok_or("did not announce an address")?;
        Ok(Self { address, input, output })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The CPU time that it has used so far.
    ///
    /// # Panics
    ///
    /// If it has died.
    pub fn cpu_time(&mut self) -> Duration {
        let nanos = writeln!(self.input).ok().and_then(|()| read_line(&mut self.output));
        Duration::from_nanos(nanos.expect("the server is alive"))
    }

    /// Tells it to exit, and waits until it does.
    pub(crate) fn stop(mut self) {
        drop(self.input);
        // An error means that it is gone too.
        let _ = io::copy(&mut self.output, &mut io::sink());
    }
}

fn read_line<T: FromStr>(output: &mut impl BufRead) -> Option<T> {
    output.lines().next()?.ok()?.parse().ok()
}
