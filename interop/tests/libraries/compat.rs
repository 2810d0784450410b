//! Libraries that hard-code Tokio, unchanged, under the `tokio-compat` feature.

use std::sync::mpsc;
use std::time::Duration;

use axum::extract::ws::WebSocketUpgrade;
use axum::{Router, routing::get};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Endpoint, Server};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tower::ServiceExt;
use wakep_testkit::time_limit;

use crate::support::{app, payload, run, start};

const MOMENT: Duration = Duration::from_millis(10);

fn has_context() -> bool {
    tokio::runtime::Handle::try_current().is_ok()
}

#[test]
fn tasks_pool_jobs_and_block_on_have_a_context_on_any_runtime() {
    let _limit = time_limit();
    let everywhere = async || {
        assert!(has_context());
        assert!(wakep::spawn(async { has_context() }).await.unwrap());
        assert!(wakep::spawn_blocking(has_context).await.unwrap());
        let nested = async { wakep::block_on(async { has_context() }) && has_context() };
        assert!(wakep::spawn(nested).await.unwrap());
    };
    wakep::block_on(everywhere());
    wakep::Runtime::new().unwrap().block_on(everywhere());
    assert!(!has_context(), "the context ends with block_on");
}

#[wakep::test]
async fn the_test_macro_has_a_context() {
    let _limit = time_limit();
    assert_eq!(tokio::spawn(async { 7 }).await.unwrap(), 7);
}

#[test]
fn a_task_that_is_dropped_at_shutdown_has_a_context() {
    struct Report(mpsc::Sender<bool>);
    impl Drop for Report {
        fn drop(&mut self) {
            self.0.send(has_context()).unwrap();
        }
    }

    let _limit = time_limit();
    let (reporter, reports) = mpsc::channel();
    let runtime = wakep::Runtime::new().unwrap();
    runtime.spawn(async move {
        let report = Report(reporter);
        report.0.send(true).unwrap();
        std::future::pending::<()>().await;
    });
    reports.recv().unwrap();
    drop(runtime);
    assert!(reports.recv().unwrap());
}

#[test]
fn block_on_keeps_a_context_that_the_caller_has_entered() {
    let _limit = time_limit();
    let own = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let _entered = own.enter();
    let seen = wakep::block_on(async { tokio::runtime::Handle::current().id() });
    assert_eq!(seen, own.handle().id());
}

#[test]
fn reqwest_sends_requests_and_times_out() {
    run(async {
        let address = start(app().route("/never", get(std::future::pending::<()>))).await;
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let response = client.post(format!("http://{address}/echo")).body(payload()).send().await;
        assert!(response.unwrap().bytes().await.unwrap() == payload());
        let never = client.get(format!("http://{address}/never")).timeout(MOMENT);
        assert!(never.send().await.unwrap_err().is_timeout());
    });
}

#[test]
fn axums_own_websocket_upgrade_works_under_wakeps_server() {
    run(async {
        let echo = async |upgrade: WebSocketUpgrade| {
            upgrade.on_upgrade(async |mut socket| {
                while let Some(Ok(message)) = socket.recv().await {
                    if !matches!(message, axum::extract::ws::Message::Close(_)) {
                        socket.send(message).await.unwrap();
                    }
                }
            })
        };
        crate::websocket::assert_echoes(start(Router::new().route("/", get(echo))).await).await;
    });
}

#[test]
fn tonics_own_transport_works() {
    run(async {
        let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let uri = format!("http://{}", incoming.local_addr().unwrap());
        let (_reporter, service) = tonic_health::server::health_reporter();
        wakep::spawn(Server::builder().serve_with_incoming(service, incoming));
        let channel = Endpoint::from_shared(uri).unwrap().connect().await.unwrap();
        let reply = HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap();
        assert_eq!(reply.into_inner().status(), ServingStatus::Serving);
    });
}

#[test]
fn towers_timeout_fires() {
    run(async {
        let never = tower::service_fn(|()| std::future::pending::<std::io::Result<()>>());
        let error = tower::timeout::Timeout::new(never, MOMENT).oneshot(()).await.unwrap_err();
        assert!(error.is::<tower::timeout::error::Elapsed>());
    });
}
