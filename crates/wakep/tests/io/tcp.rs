use std::io::{ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use futures::future::{join, try_join_all};
use futures::poll;
use wakep::Runtime;
use wakep::io::{AsyncReadExt, AsyncWriteExt, Interest};
use wakep::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use wakep::time::{Duration, sleep};
use wakep_testkit::time_limit;

use crate::{count_polls, pattern, run};

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub async fn pair() -> (TcpStream, TcpStream) {
    let (listener, address) = listen().await;
    (TcpStream::connect(address).await.unwrap(), listener.accept().await.unwrap().0)
}

/// An address that refuses connections for as long as the socket lives.
fn refusing() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

#[test]
fn many_connections_echo_large_messages_intact() {
    let _limit = time_limit();
    Runtime::builder().procs(4).build().unwrap().block_on(async {
        let clients = (1..=16).map(|n| {
            wakep::spawn(async move {
                let ((client, server), sent) = (pair().await, pattern(n * 300_007));
                wakep::spawn(async move { wakep::io::copy(&server, &mut &server).await.unwrap() });
                let ((mut reader, mut writer), copy) = (client.into_split(), sent.clone());
                wakep::spawn(async move { writer.write_all(&copy).await.unwrap() });
                let mut received = Vec::new();
                reader.read_to_end(&mut received).await.unwrap();
                assert!(received == sent);
            })
        });
        try_join_all(clients).await.unwrap();
    });
}

#[test]
fn data_and_a_close_that_come_together_give_the_data_and_then_the_end() {
    run(async {
        for already_waiting in [false, true] {
            let ((mut ours, mut theirs), mut buffer) = (pair().await, [0; 64]);
            assert!(!already_waiting || poll!(ours.read(&mut buffer)).is_pending());
            theirs.write_all(b"0123456789").await.unwrap();
            drop(theirs);
            assert_eq!(ours.read(&mut buffer).await.unwrap(), 10);
            assert_eq!(ours.read(&mut buffer).await.unwrap(), 0);
            assert_eq!(ours.read(&mut buffer).await.unwrap(), 0);
        }
    });
}

#[test]
fn a_writer_sleeps_when_a_half_closed_peer_stops_reading_and_resumes_later() {
    const LENGTH: usize = 32 << 20;
    run(async {
        let (mut ours, mut theirs) = pair().await;
        theirs.close().await.unwrap();
        assert!(ours.ready(Interest::READABLE).await.unwrap().is_read_closed());
        let bytes = vec![0; LENGTH];
        let mut writing = pin!(ours.write_all(&bytes));
        let stalled = wakep::time::timeout(Duration::from_millis(100), &mut writing);
        let (stalled, polls) = count_polls(stalled).await;
        assert!(stalled.is_err() && polls < 30, "{polls} polls");
        let sink = &mut wakep::io::sink();
        let (written, read) =
            join(writing, wakep::io::copy(theirs.take(LENGTH as u64), sink)).await;
        assert_eq!((written.unwrap(), read.unwrap()), ((), LENGTH as u64));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn data_behind_urgent_data_is_not_missed() {
    run(async {
        let ((mut ours, mut theirs), mut buffer) = (pair().await, [0; 64]);
        assert!(poll!(ours.read(&mut buffer)).is_pending());
        theirs.set_nodelay(true).unwrap();
        socket2::SockRef::from(&theirs).send_out_of_band(b"ab!").unwrap();
        theirs.write_all(b"cd").await.unwrap();
        assert_eq!(ours.read(&mut buffer).await.unwrap(), 2);
        assert_eq!(ours.read(&mut buffer).await.unwrap(), 2);
    });
}

#[test]
fn four_tasks_accept_on_one_listener() {
    run(async {
        let (listener, address) = listen().await;
        let accept =
            |listener: Arc<TcpListener>| wakep::spawn(async move { listener.accept().await });
        let acceptors = Vec::from_iter(std::iter::repeat_n(Arc::new(listener), 4).map(accept));
        let mut clients = Vec::new();
        for _ in 0..4 {
            sleep(Duration::from_millis(1)).await;
            clients.push(TcpStream::connect(address).await.unwrap());
        }
        assert!(try_join_all(acceptors).await.unwrap().iter().all(Result::is_ok));
    });
}

#[test]
fn a_read_that_moves_to_another_task_wakes_that_task() {
    run(async {
        let (mut ours, mut theirs) = pair().await;
        let mut reading = Box::pin(async move { ours.read(&mut [0; 8]).await.unwrap() });
        assert!(poll!(&mut reading).is_pending());
        let moved = wakep::spawn(reading);
        sleep(Duration::from_millis(1)).await;
        theirs.write_all(b"x").await.unwrap();
        assert_eq!(moved.await.unwrap(), 1);
    });
}

#[cfg(unix)]
#[test]
fn accept_at_the_descriptor_limit_fails_fairly_and_later_takes_the_backlog() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    wakep_testkit::in_child_process(|| {
        run(async {
            let (listener, address) = listen().await;
            assert!(poll!(pin!(listener.accept())).is_pending());
            let client = std::net::TcpStream::connect(address).unwrap();
            let before = getrlimit(Resource::Nofile);
            setrlimit(Resource::Nofile, Rlimit { current: Some(3), ..before }).unwrap();
            let other = wakep::spawn(sleep(Duration::from_millis(5)));
            while !other.is_finished() {
                assert_eq!(listener.accept().await.unwrap_err().raw_os_error(), Some(libc::EMFILE));
            }
            setrlimit(Resource::Nofile, before).unwrap();
            assert_eq!(listener.accept().await.unwrap().1, client.local_addr().unwrap());
        });
    });
}

#[test]
fn errors_keep_their_kind() {
    run(async {
        let ((_listener, taken), (_socket, closed)) = (listen().await, refusing());
        let connect = async |to: &[SocketAddr]| TcpStream::connect(to).await.unwrap_err().kind();
        assert_eq!(TcpListener::bind(taken).await.unwrap_err().kind(), ErrorKind::AddrInUse);
        assert_eq!(connect(&[closed]).await, ErrorKind::ConnectionRefused);
        assert_eq!(connect(&[]).await, ErrorKind::InvalidInput);
        assert_eq!(lookup_host("no port").await.err().unwrap().kind(), ErrorKind::InvalidInput);

        let (mut ours, theirs) = pair().await;
        assert!(poll!(ours.read(&mut [0])).is_pending());
        theirs.set_zero_linger().unwrap();
        drop(theirs);
        assert_eq!(ours.read(&mut [0]).await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        assert_eq!(ours.write(b"x").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
        ours.close().await.unwrap();
    });
}

#[test]
fn connect_tries_each_address_and_looks_names_up() {
    run(async {
        let ((_listener, open), (_socket, closed)) = (listen().await, refusing());
        assert_eq!(
            TcpStream::connect(&[closed, open][..]).await.unwrap().peer_addr().unwrap(),
            open
        );
        assert_eq!(
            TcpStream::connect(("localhost", open.port())).await.unwrap().peer_addr().unwrap(),
            open
        );
    });
}

#[cfg(target_os = "linux")]
#[test]
fn connect_waits_while_the_backlog_is_full() {
    run(async {
        let (socket, address) = refusing();
        let listener = socket.listen(0).unwrap();
        let _first = TcpStream::connect(address).await.unwrap();
        let mut second = pin!(TcpSocket::new_v4().unwrap().connect(address));
        assert!(wakep::time::timeout(Duration::from_millis(20), &mut second).await.is_err());
        listener.accept().await.unwrap();
        assert_eq!(second.await.unwrap().peer_addr().unwrap(), address);
    });
}

#[test]
fn vectored_peeking_and_empty_operations_agree() {
    run(async {
        let (mut ours, mut theirs) = pair().await;
        assert_eq!(ours.read(&mut []).await.unwrap(), 0);
        assert_eq!(ours.try_read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        assert!(poll!(pin!(ours.readable())).is_pending());
        let pieces = [b"abc", b"def"].map(|piece| IoSlice::new(piece));
        assert_eq!(theirs.write_vectored(&pieces).await.unwrap(), 6);
        assert_eq!(ours.peek(&mut [0; 16]).await.unwrap(), 6);
        let (mut head, mut tail) = ([0; 2], [0; 3]);
        let buffers = &mut [&mut [][..], &mut head, &mut tail].map(IoSliceMut::new);
        assert_eq!(ours.read_vectored(buffers).await.unwrap(), 5);
        assert_eq!((&head, &tail), (b"ab", b"cde"));
        ours.readable().await.unwrap();
        assert_eq!(ours.try_read(&mut [0; 16]).unwrap(), 1);
    });
}

#[test]
fn more_buffers_than_the_os_fills_do_not_look_like_a_drained_socket() {
    run(async {
        let (mut ours, mut theirs) = pair().await;
        assert!(poll!(ours.read(&mut [0])).is_pending());
        theirs.write_all(&[1; 3000]).await.unwrap();
        let (mut bytes, mut total) = ([0; 4000], 0);
        while total < 3000 {
            let mut buffers = Vec::from_iter(bytes.chunks_mut(1).map(IoSliceMut::new));
            total += ours.read_vectored(&mut buffers).await.unwrap();
        }
    });
}

#[test]
fn halves_reunite_only_with_their_own_and_leave_the_stream_open() {
    run(async {
        let (one, other) = pair().await;
        let ((one_reader, one_writer), (other_reader, other_writer)) =
            (one.into_split(), other.into_split());
        let mismatch = one_reader.reunite(other_writer).unwrap_err();
        let one = one_writer.reunite(mismatch.0).unwrap();
        let mut other = other_reader.reunite(mismatch.1).unwrap();
        TcpStream::split(&one).1.write_all(b"x").await.unwrap();
        assert_eq!(other.read(&mut [0; 8]).await.unwrap(), 1);
    });
}

#[test]
fn a_stream_leaves_one_runtime_for_another_only_through_std() {
    let ((mut stranded, _peer), (moved, theirs)) = run(async {
        let (mut stranded, mut moved) = (pair().await, pair().await);
        assert!(poll!(stranded.0.read(&mut [0])).is_pending());
        assert!(poll!(moved.0.read(&mut [0])).is_pending());
        (stranded, moved)
    });
    let _limit = time_limit();
    let error = futures::executor::block_on(stranded.read(&mut [0])).unwrap_err();
    assert!(error.to_string().contains("shut down"), "{error}");

    let mut moved = TcpStream::from_std(moved.into_std().unwrap()).unwrap();
    let mut theirs = theirs.into_std().unwrap();
    assert_eq!(theirs.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    futures::executor::block_on(async {
        assert!(poll!(moved.read(&mut [0])).is_pending());
        theirs.write_all(b"x").unwrap();
        assert_eq!(moved.read(&mut [0]).await.unwrap(), 1);
    });
}

#[test]
fn options_read_back() {
    run(async {
        let (socket, address) = refusing();
        socket.set_keepalive(true).unwrap();
        socket.set_recv_buffer_size(32 * 1024).unwrap();
        assert!(socket.keepalive().unwrap() && !socket.reuseaddr().unwrap());
        assert!(socket.recv_buffer_size().unwrap() >= 32 * 1024);
        let _listener = socket.listen(u32::MAX).unwrap();
        let stream = TcpStream::connect(address).await.unwrap();
        assert!(!stream.nodelay().unwrap());
        stream.set_nodelay(true).and(stream.set_ttl(7)).unwrap();
        assert_eq!((stream.nodelay().unwrap(), stream.ttl().unwrap()), (true, 7));
    });
}
