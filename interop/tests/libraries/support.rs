//! Servers, clients and certificates that the tests share.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::routing::{get, post};
use axum::{Router, extract::Request};
use futures_rustls::rustls::pki_types::PrivateKeyDer;
use futures_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};
use http_body_util::BodyExt;
use hyper::{Response, Uri};
use hyper_util::client::legacy::Client;
use wakep::hyper::{Connector, client_builder};
use wakep::net::{TcpListener, TcpStream};

/// Runs a test as a task on a runtime of its own, under the time limit.
pub fn run(test: impl Future<Output = ()> + Send + 'static) {
    wakep_testkit::limited(|| {
        let runtime = wakep::Runtime::builder().procs(2).build().unwrap();
        runtime.block_on(runtime.spawn(test)).unwrap();
    });
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub async fn connected_pair() -> (TcpStream, TcpStream) {
    let (listener, address) = listen().await;
    let client = TcpStream::connect(address).await.unwrap();
    (client, listener.accept().await.unwrap().0)
}

/// More bytes than the sockets' buffers or a flow-control window hold, with no short period.
pub fn payload() -> Vec<u8> {
    (0..1_500_000u32).flat_map(u32::to_le_bytes).collect()
}

/// `/` names the request's HTTP version, and `/echo` streams its body back.
pub fn app() -> Router {
    Router::new()
        .route("/", get(async |request: Request| format!("{:?}", request.version())))
        .route("/echo", post(async |body: Body| body))
}

pub async fn start(app: Router) -> SocketAddr {
    let (listener, address) = listen().await;
    wakep::spawn(wakep::hyper::serve(listener, app).into_future());
    address
}

pub fn client(http2: bool) -> Client<Connector, Body> {
    client_builder().http2_only(http2).build(Connector::new())
}

pub fn uri(address: SocketAddr, path: &str) -> Uri {
    format!("http://{address}{path}").parse().unwrap()
}

pub async fn bytes_of(response: Response<impl BodyExt<Error: Debug>>) -> Vec<u8> {
    assert_eq!(response.status(), 200);
    response.into_body().collect().await.unwrap().to_bytes().into()
}

pub async fn text_of(response: Response<impl BodyExt<Error: Debug>>) -> String {
    String::from_utf8(bytes_of(response).await).unwrap()
}

/// A server for `localhost` with a fresh certificate, and a client that trusts only that.
pub fn tls_configs() -> (Arc<ServerConfig>, ClientConfig) {
    let certified = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let certificate = certified.cert.der().clone();
    let key = PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    let mut roots = RootCertStore::empty();
    roots.add(certificate.clone()).unwrap();
    #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but builds far faster")]
    let ring = Arc::new(futures_rustls::rustls::crypto::ring::default_provider());
    let client = ClientConfig::builder_with_provider(ring.clone());
    let client = client.with_safe_default_protocol_versions().unwrap();
    let server = ServerConfig::builder_with_provider(ring);
    let server = server.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let server = server.with_single_cert(vec![certificate], key).unwrap();
    (Arc::new(server), client.with_root_certificates(roots).with_no_client_auth())
}
