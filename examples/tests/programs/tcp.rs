use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use wakep_testkit::time_limit;

use crate::program::Server;

/// Sends more than the sockets' buffers hold, closes that direction, and expects it all back.
fn assert_echoes(mut stream: TcpStream) {
    let sent: Vec<u8> = (0..8_000_000u32).map(|n| (n % 251) as u8).collect();
    let mut writer = stream.try_clone().unwrap();
    let mut received = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            writer.write_all(&sent).unwrap();
            writer.shutdown(Shutdown::Write).unwrap();
        });
        stream.read_to_end(&mut received).unwrap();
    });
    assert!(received == sent, "{} bytes came back of {}", received.len(), sent.len());
}

#[test]
fn echo_returns_every_byte_while_another_client_is_silent() {
    let _limit = time_limit();
    let echo = Server::start(env!("CARGO_BIN_EXE_echo"), &[]);
    let _silent = echo.connect();
    assert_echoes(echo.connect());
}

#[test]
fn the_proxy_carries_both_directions_and_a_half_close() {
    let _limit = time_limit();
    let echo = Server::start(env!("CARGO_BIN_EXE_echo"), &[]);
    let proxy = Server::start(env!("CARGO_BIN_EXE_proxy"), &[&echo.address.to_string()]);
    assert_echoes(proxy.connect());
}

#[test]
fn the_proxy_outlives_an_upstream_that_hangs_up() {
    let _limit = time_limit();
    let upstream = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = upstream.local_addr().unwrap().to_string();
    let proxy = Server::start(env!("CARGO_BIN_EXE_proxy"), &[&address]);
    for _ in 0..2 {
        let mut client = proxy.connect();
        drop(upstream.accept().unwrap());
        assert_eq!(client.read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn the_proxy_asks_for_its_upstream() {
    let _limit = time_limit();
    let output = Command::new(env!("CARGO_BIN_EXE_proxy")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"usage: proxy UPSTREAM"));
}
