//! A chat server: `cargo run -p wakep-examples --bin chat [ADDRESS]`
//!
//! Run `nc 127.0.0.1 7002` in two terminals. One task owns the room, and the others talk to it
//! through a channel, so there is no lock.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::{env, io};

use wakep::chan::{self, Receiver, Sender};
use wakep::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use wakep::net::{TcpListener, TcpStream};
use wakep::task::AbortHandle;

/// The longest line, in bytes with its newline, so that no client can fill the memory.
const MAX_LINE: u64 = 4096;

/// How many lines a client may fall behind before it is dropped, so that it delays nobody else.
const MAX_BACKLOG: usize = 1024;

enum Event {
    Connected(SocketAddr, TcpStream),
    Said(SocketAddr, String),
    Left(SocketAddr),
}

struct Member {
    outbox: Sender<Arc<str>>,
    task: AbortHandle,
}

#[wakep::main]
async fn main() -> io::Result<()> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:7002".into());
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);

    let (events, inbox) = chan::bounded(0);
    wakep::spawn(room(inbox, events.clone()));
    loop {
        let (stream, peer) = wakep_examples::accept(&listener).await;
        events.send(Event::Connected(peer, stream)).await.expect("the room never closes");
    }
}

async fn room(inbox: Receiver<Event>, events: Sender<Event>) {
    let mut members = HashMap::new();
    while let Ok(event) = inbox.recv().await {
        let line = match event {
            Event::Connected(peer, stream) => {
                let (outbox, lines) = chan::bounded(MAX_BACKLOG);
                let task = wakep::spawn(client(peer, stream, lines, events.clone())).abort_handle();
                members.insert(peer, Member { outbox, task });
                format!("{peer} joined\n")
            }
            Event::Said(peer, text) => format!("{peer}: {text}\n"),
            Event::Left(peer) => {
                members.remove(&peer);
                format!("{peer} left\n")
            }
        };
        broadcast(&mut members, line);
    }
}

fn broadcast(members: &mut HashMap<SocketAddr, Member>, line: String) {
    let line = Arc::<str>::from(line);
    let behind = members.extract_if(|_, member| {
        matches!(member.outbox.try_send(line.clone()), Err(chan::TrySendError::Full(_)))
    });
    for (peer, member) in behind.collect::<Vec<_>>() {
        member.task.abort();
        broadcast(members, format!("{peer} fell behind\n"));
    }
}

async fn client(
    peer: SocketAddr,
    stream: TcpStream,
    lines: Receiver<Arc<str>>,
    events: Sender<Event>,
) {
    let (reader, writer) = stream.into_split();
    let result = wakep::select! {
        result = listen(peer, reader, &events) => result,
        result = tell(writer, lines) => result,
    };
    if let Err(error) = result {
        eprintln!("{peer}: {error}");
    }
    events.send(Event::Left(peer)).await.expect("the room never closes");
}

async fn listen(
    peer: SocketAddr,
    reader: impl AsyncRead + Unpin,
    events: &Sender<Event>,
) -> io::Result<()> {
    let mut reader = BufReader::new(reader);
    loop {
        let mut line = String::new();
        let length = (&mut reader).take(MAX_LINE).read_line(&mut line).await? as u64;
        if length == 0 {
            return Ok(());
        }
        if length == MAX_LINE && !line.ends_with('\n') {
            return Err(io::Error::other(format!("a line is longer than {MAX_LINE} bytes")));
        }
        // Other people's terminals would obey control characters.
        line.retain(|character| !character.is_control());
        events.send(Event::Said(peer, line)).await.expect("the room never closes");
    }
}

async fn tell(mut writer: impl AsyncWrite + Unpin, lines: Receiver<Arc<str>>) -> io::Result<()> {
    while let Ok(line) = lines.recv().await {
        writer.write_all(line.as_bytes()).await?;
    }
    Ok(())
}
