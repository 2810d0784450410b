use std::io::{BufRead, BufReader, Read, Write};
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

struct Chatter {
    name: String,
    stream: BufReader<TcpStream>,
}

impl Chatter {
    fn join(chat: &Server) -> Self {
        let stream = chat.connect();
        let name = stream.local_addr().unwrap().to_string();
        let mut chatter = Self { name, stream: BufReader::new(stream) };
        assert_eq!(chatter.hear(), format!("{} joined\n", chatter.name));
        chatter
    }

    fn say(&mut self, text: &str) {
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn hear(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        line
    }
}

/// A chat server with two members who have heard everything so far.
fn chat_of_two() -> (Server, Chatter, Chatter) {
    let chat = Server::start(env!("CARGO_BIN_EXE_chat"), &[]);
    let mut first = Chatter::join(&chat);
    let second = Chatter::join(&chat);
    assert_eq!(first.hear(), format!("{} joined\n", second.name));
    (chat, first, second)
}

#[test]
fn chat_relays_plain_text_and_drops_a_client_whose_line_is_too_long() {
    let _limit = time_limit();
    let (_chat, mut first, mut second) = chat_of_two();
    second.say("h\x1bé\r\n");
    assert_eq!(first.hear(), format!("{}: hé\n", second.name));
    second.say(&"x".repeat(5000));
    assert_eq!(first.hear(), format!("{} left\n", second.name));
}

#[test]
fn chat_drops_a_client_that_stops_reading() {
    let _limit = time_limit();
    let (_chat, mut talker, deaf) = chat_of_two();
    let line = "x".repeat(4000) + "\n";
    let notice = loop {
        talker.say(&line);
        let heard = talker.hear();
        if !heard.ends_with(&line) {
            break heard;
        }
    };
    assert_eq!(notice, format!("{} fell behind\n", deaf.name));
}
