//! rustls, through futures-rustls and hyper-rustls.

use std::sync::Arc;

use axum::body::Body;
use futures::{AsyncReadExt, AsyncWriteExt};
use futures_rustls::{TlsAcceptor, TlsConnector};
use hyper::Request;
use hyper_rustls::HttpsConnectorBuilder;
use wakep::hyper::{Connector, Io, client_builder, serve_with};

use crate::support::{app, bytes_of, connected_pair, listen, payload, run, text_of, tls_configs};

#[test]
fn futures_rustls_carries_a_large_message_and_a_clean_close() {
    run(async {
        let (server_config, client_config) = tls_configs();
        let (client, server) = connected_pair().await;
        wakep::spawn(async {
            let mut stream = TlsAcceptor::from(server_config).accept(server).await.unwrap();
            stream.write_all(&payload()).await.unwrap();
            stream.close().await.unwrap();
        });
        let connector = TlsConnector::from(Arc::new(client_config));
        let mut stream = connector.connect("localhost".try_into().unwrap(), client).await.unwrap();
        let mut received = Vec::new();
        stream.read_to_end(&mut received).await.unwrap();
        assert!(received == payload());
    });
}

#[test]
fn an_https_client_and_server_negotiate_either_version() {
    run(async {
        let (mut server_config, client_config) = tls_configs();
        Arc::make_mut(&mut server_config).alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        let acceptor = TlsAcceptor::from(server_config);
        let (listener, address) = listen().await;
        let server = serve_with(listener, move |stream, _| {
            let handshake = acceptor.accept(stream);
            async { Ok((Io::new(handshake.await?), app())) }
        });
        wakep::spawn(server.into_future());

        let tcp = Connector::new().enforce_http(false);
        let tls =
            || HttpsConnectorBuilder::new().with_tls_config(client_config.clone()).https_only();
        let root = format!("https://localhost:{}/", address.port());
        for (connector, version) in [
            (tls().enable_http1().wrap_connector(tcp.clone()), "HTTP/1.1"),
            (tls().enable_http1().enable_http2().wrap_connector(tcp), "HTTP/2.0"),
        ] {
            let client = client_builder().build::<_, Body>(connector);
            assert_eq!(text_of(client.get(root.parse().unwrap()).await.unwrap()).await, version);
            let request = Request::post(format!("{root}echo")).body(payload().into()).unwrap();
            assert!(bytes_of(client.request(request).await.unwrap()).await == payload());
        }
    });
}
