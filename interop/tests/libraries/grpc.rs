//! tonic's generated code over `wakep::hyper`, without tonic's transport.

use tonic::Code;
use tonic::service::Routes;
use tonic_health::ServingStatus::{NotServing, Serving};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use wakep::hyper::{Connector, client_builder, serve};

use crate::support::{listen, run, uri};

#[test]
fn unary_calls_streams_and_statuses_reach_the_client() {
    run(async {
        let (reporter, service) = tonic_health::server::health_reporter();
        reporter.set_service_status("shop", Serving).await;
        let (listener, address) = listen().await;
        wakep::spawn(serve(listener, Routes::new(service).prepare()).into_future());

        let http = client_builder().http2_only(true).build(Connector::new());
        let mut client = HealthClient::with_origin(http, uri(address, "/"));
        let about = |service: &str| HealthCheckRequest { service: service.into() };
        let reply = client.check(about("shop")).await.unwrap().into_inner();
        assert_eq!(reply.status(), ServingStatus::Serving);
        assert_eq!(client.check(about("nobody")).await.unwrap_err().code(), Code::NotFound);

        let mut updates = client.watch(about("shop")).await.unwrap().into_inner();
        assert_eq!(updates.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        reporter.set_service_status("shop", NotServing).await;
        assert_eq!(updates.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    });
}
