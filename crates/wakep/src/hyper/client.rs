//! A pooling HTTP client.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::Uri;
use hyper_util::client::legacy::Builder;
use hyper_util::client::legacy::connect::{Connected, Connection};

use super::{Executor, Timer};
use crate::net::TcpStream;

/// Starts to build hyper-util's pooling client, with wakep's executor and timers.
///
/// ```no_run
/// use wakep::hyper::{Connector, client_builder};
///
/// # wakep::block_on(async {
/// let client = client_builder().build::<_, String>(Connector::new());
/// let response = client.get("http://127.0.0.1:3000/".parse()?).await?;
/// println!("{}", response.status());
/// # Ok::<_, Box<dyn std::error::Error>>(()) }).unwrap();
/// ```
pub fn client_builder() -> Builder {
    let mut builder = Builder::new(Executor);
    builder.timer(Timer).pool_timer(Timer);
    builder
}

/// Opens a client's TCP connections, with `TCP_NODELAY`, trying a host's addresses in turn.
///
/// For HTTPS, wrap it in a TLS connector such as hyper-rustls's, with
/// [`enforce_http(false)`](Self::enforce_http).
#[derive(Clone, Debug)]
pub struct Connector {
    enforce_http: bool,
    connect_timeout: Duration,
}

impl Connector {
    /// Makes a connector for `http` URIs, with no timeout but the OS's.
    pub fn new() -> Self {
        Self { enforce_http: true, connect_timeout: Duration::MAX }
    }

    /// Sets whether to refuse schemes other than `http`, as it does by default, so that a request
    /// for `https` is never sent in the clear.
    #[must_use]
    pub fn enforce_http(self, enforce_http: bool) -> Self {
        Self { enforce_http, ..self }
    }

    /// Limits the time to look the host up and connect to it.
    #[must_use]
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    fn destination<'a>(&self, uri: &'a Uri) -> io::Result<(&'a str, u16)> {
        // The URI stays out of the messages, since it can hold a password.
        let invalid = |reason: &str| io::Error::new(ErrorKind::InvalidInput, reason);
        if self.enforce_http && uri.scheme_str() != Some("http") {
            return Err(invalid("the URI's scheme is not http; https needs a TLS connector"));
        }
        let authority = uri.authority().filter(|authority| !authority.host().is_empty());
        let authority = authority.ok_or_else(|| invalid("the URI has no host"))?;
        let host = authority.host();
        let port = match authority.port_u16() {
            Some(port) => port,
            // `Uri` gives no port for one that is out of range, which must not mean the default.
            None if !authority.as_str().trim_end_matches(':').ends_with(host) => {
                return Err(invalid("the URI's port is not a number from 0 to 65535"));
            }
            None if uri.scheme_str() == Some("https") => 443,
            None => 80,
        };
        Ok((host.trim_matches(['[', ']']), port))
    }

    async fn connect(self, uri: Uri) -> io::Result<TcpStream> {
        let connecting = TcpStream::connect(self.destination(&uri)?);
        let stream = crate::time::timeout(self.connect_timeout, connecting).await??;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

impl Default for Connector {
    fn default() -> Self {
        Self::new()
    }
}

impl tower_service::Service<Uri> for Connector {
    type Response = TcpStream;
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<TcpStream>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().connect(uri))
    }
}

impl Connection for TcpStream {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

#[cfg(unix)]
impl Connection for crate::net::UnixStream {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destination(uri: &'static str) -> Result<(String, u16), String> {
        match Connector::new().enforce_http(false).destination(&Uri::from_static(uri)) {
            Ok((host, port)) => Ok((host.to_owned(), port)),
            Err(error) => Err(error.to_string()),
        }
    }

    #[test]
    fn the_port_defaults_by_scheme_and_brackets_are_dropped() {
        assert_eq!(destination("http://a.test/"), Ok(("a.test".into(), 80)));
        assert_eq!(destination("https://me:pw@a.test:/"), Ok(("a.test".into(), 443)));
        assert_eq!(destination("http://[::1]:8080/"), Ok(("::1".into(), 8080)));
        assert_eq!(destination("http://[::1]/"), Ok(("::1".into(), 80)));
    }

    #[test]
    fn a_bad_port_or_a_missing_host_is_named() {
        assert!(destination("http://a.test:65536/").unwrap_err().contains("port"));
        assert!(destination("/path").unwrap_err().contains("host"));
    }
}
