use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use wakep_testkit::time_limit;

use crate::program::Server;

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
