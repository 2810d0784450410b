//! quinn on `wakep::quinn::Runtime`.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ClientConfig, ConnectionError, Endpoint, ServerConfig, TransportConfig};

use crate::support::{payload, run, tls_configs};

fn endpoint(server: Option<ServerConfig>) -> Endpoint {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    Endpoint::new(Default::default(), server, socket, Arc::new(wakep::quinn::Runtime)).unwrap()
}

/// A client and the address of a server that echoes the first stream of each connection.
fn client_and_echo_server(transport: TransportConfig) -> (Endpoint, SocketAddr) {
    let (server_tls, client_tls) = tls_configs();
    let crypto = Arc::new(QuicServerConfig::try_from(server_tls).unwrap());
    let server = endpoint(Some(ServerConfig::with_crypto(crypto)));
    let address = server.local_addr().unwrap();
    wakep::spawn(async move {
        while let Some(incoming) = server.accept().await {
            wakep::spawn(async {
                let connection = incoming.await?;
                let (mut send, mut receive) = connection.accept_bi().await?;
                send.write_all(&receive.read_to_end(usize::MAX).await.unwrap()).await.unwrap();
                send.finish().unwrap();
                Err::<(), _>(connection.closed().await)
            });
        }
    });

    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(client_tls).unwrap()));
    config.transport_config(Arc::new(transport));
    let mut client = endpoint(None);
    client.set_default_client_config(config);
    (client, address)
}

#[test]
fn connections_that_share_a_socket_each_echo_a_large_stream() {
    run(async {
        let (client, address) = client_and_echo_server(TransportConfig::default());
        let echo = async |_| {
            let connection = client.connect(address, "localhost").unwrap().await.unwrap();
            let (mut send, mut receive) = connection.open_bi().await.unwrap();
            send.write_all(&payload()).await.unwrap();
            send.finish().unwrap();
            assert!(receive.read_to_end(usize::MAX).await.unwrap() == payload());
        };
        futures::future::join_all((0..3).map(echo)).await;
        client.wait_idle().await;
    });
}

#[test]
fn an_idle_connection_times_out() {
    run(async {
        let mut transport = TransportConfig::default();
        transport.max_idle_timeout(Some(Duration::from_millis(200).try_into().unwrap()));
        let (client, address) = client_and_echo_server(transport);
        let error = match client.connect(address, "localhost").unwrap().await {
            Ok(connection) => connection.closed().await,
            // On a loaded machine, during the handshake.
            Err(error) => error,
        };
        assert_eq!(error, ConnectionError::TimedOut);
    });
}
