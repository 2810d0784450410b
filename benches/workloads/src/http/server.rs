//! The server under test: a task for each connection, as in hyper's own guide.

use std::convert::Infallible;
use std::future::ready;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use http_body_util::Full;
use hyper::Response;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use wakep_benches_harness::{Measured, Params, serve};

use super::{BLOCKED, HELLO, Hyper};
use crate::runtime::listen;

pub(super) fn hello<R: Hyper>(params: &Params) -> Measured {
    run::<R>(params, || HELLO)
}

pub(super) fn blocking<R: Hyper>(params: &Params) -> Measured {
    static REQUESTS: AtomicU64 = AtomicU64::new(1);
    let one_in = params.arg("one_in") as u64;
    let pause = Duration::from_millis(params.arg("millis") as u64);
    run::<R>(params, move || {
        // Relaxed: the count guards no data.
        if !scramble(REQUESTS.fetch_add(1, Ordering::Relaxed)).is_multiple_of(one_in) {
            return HELLO;
        }
        thread::sleep(pause);
        BLOCKED
    })
}

/// Random-looking, and the same for every contender, so that blocking calls sometimes overlap.
fn scramble(n: u64) -> u64 {
    /// 2^64 over the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let n = n.wrapping_mul(ODD);
    (n ^ (n >> 32)).wrapping_mul(ODD) >> 32
}

fn run<R: Hyper>(
    params: &Params,
    body: impl Fn() -> &'static str + Copy + Send + 'static,
) -> Measured {
    let (runtime, (listener, address)) = (R::start(params), listen());
    let service = service_fn(move |_| {
        let mut response = Response::new(Full::new(Bytes::from_static(body().as_bytes())));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
        ready(Ok::<_, Infallible>(response))
    });
    runtime.submit(async move {
        let listener = R::listener(listener).expect("the runtime takes a listener");
        loop {
            let stream = R::accept(&listener).await.expect("loopback accepts");
            R::detach(async move {
                // wrk resets its connections when its time is up; it reports any earlier error.
                let _ = http1::Builder::new().serve_connection(R::io(stream), service).await;
            });
        }
    });
    serve(address)
}
