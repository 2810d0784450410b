//! Bytes come back whole through sockets, files and child processes.

use std::process::Stdio;

use fastrand::Rng;
use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};
use wakep::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use wakep::net::{TcpListener, TcpStream, UdpSocket, UnixStream};
use wakep::process::Command;
use wakep::signal::unix::{self, SignalKind};
use wakep::time::timeout;
use wakep::{fs, try_join};

use super::{Outcome, crowd, dawdle, moment};

const LOOPBACK: &str = "127.0.0.1:0";

/// Often more than a socket's or a pipe's buffer holds.
fn payload(random: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; 1 + (random.usize(..1 << 20) >> random.u32(..12))];
    random.fill(&mut bytes);
    bytes
}

/// Sends a payload to an echo, and reads it back with reads that are often cancelled.
async fn round_trip(
    mut writer: impl AsyncWrite + Unpin,
    mut reader: impl AsyncRead + Unpin,
    mut random: Rng,
) -> Outcome {
    let sent = payload(&mut random);
    let write = async {
        writer.write_all(&sent).await?;
        writer.close().await?;
        drop(writer);
        Ok(())
    };
    let read = async {
        let (mut rest, mut buffer) = (&sent[..], vec![0; 32 << 10]);
        loop {
            match timeout(moment(&mut random, 5_000), reader.read(&mut buffer)).await {
                Ok(Ok(0)) if rest.is_empty() => return Ok(()),
                Ok(Ok(0)) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(count) => rest = rest.strip_prefix(&buffer[..count?]).expect("the same bytes"),
                Err(_) => dawdle(&mut random).await,
            }
        }
    };
    try_join!(write, read).map(drop)
}

pub(super) async fn tcp(mut random: Rng) -> Outcome {
    let listener = TcpListener::bind(LOOPBACK).await?;
    let (address, connections) = (listener.local_addr()?, random.usize(1..5));
    // Made first, so that a refusal is this scenario's error rather than a reset at the other end.
    let mut pairs = Vec::new();
    for _ in 0..connections {
        let (client, (server, _)) = try_join!(TcpStream::connect(address), listener.accept())?;
        pairs.push((client.into_split(), server.into_split()));
    }
    let echoes = crowd(&mut random, connections, |_, random| {
        let ((reader, writer), (from, to)) = pairs.pop().expect("one for each task");
        async move { try_join!(round_trip(writer, reader, random), echo(from, to)) }
    });
    echoes.await.map(drop)
}

async fn echo(
    mut from: impl AsyncRead + Unpin + Send + 'static,
    mut to: impl AsyncWrite + Unpin + Send + 'static,
) -> Outcome {
    wakep::spawn(async move {
        io::copy(&mut from, &mut to).await?;
        to.close().await
    })
    .await?
}

pub(super) async fn unix(random: Rng) -> Outcome {
    let (client, server) = UnixStream::pair()?;
    let ((reader, writer), (from, to)) = (client.into_split(), server.into_split());
    try_join!(round_trip(writer, reader, random), echo(from, to)).map(drop)
}

pub(super) async fn udp(mut random: Rng) -> Outcome {
    let (a, b) = (UdpSocket::bind(LOOPBACK).await?, UdpSocket::bind(LOOPBACK).await?);
    for _ in 0..50 {
        let (sent, mut received) = (random.u64(..).to_le_bytes(), [0; 8]);
        let send = async {
            dawdle(&mut random).await;
            a.send_to(&sent, b.local_addr()?).await
        };
        try_join!(b.recv_from(&mut received), send)?;
        assert_eq!(received, sent);
    }
    Ok(())
}

pub(super) async fn file(mut random: Rng) -> Outcome {
    let (directory, bytes) = (tempfile::tempdir()?, payload(&mut random));
    let path = directory.path().join("soak");
    let result = async {
        fs::File::create(&path).await?.write_all(&bytes).await?;
        assert!(fs::read(&path).await? == bytes);
        Ok(())
    }
    .await;
    // These need no descriptor, so they work during a refusal.
    _ = std::fs::remove_file(&path);
    _ = std::fs::remove_dir(directory.path());
    result
}

pub(super) async fn child(random: Rng) -> Outcome {
    let mut child = Command::new("/bin/cat")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        // `posix_spawn` calls a descriptor bad if the limit has just fallen below it.
        .map_err(|error| match Errno::from_io_error(&error) {
            Some(Errno::BADF) => Errno::MFILE.into(),
            _ => error,
        })?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let echoed = round_trip(input, output, random).await;
    // A child that inherits a refusal cannot load its libraries.
    match child.wait().await?.code() {
        Some(127) => Err(Errno::MFILE.into()),
        _ => echoed,
    }
}

pub(super) async fn signal(mut random: Rng) -> Outcome {
    let mut signals = unix::signal(SignalKind::user_defined1())?;
    for _ in 0..3 {
        kill_process(getpid(), Signal::USR1)?;
        dawdle(&mut random).await;
        signals.recv().await;
    }
    Ok(())
}
