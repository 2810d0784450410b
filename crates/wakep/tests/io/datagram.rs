use std::io::ErrorKind;
use std::sync::Arc;

use futures::future::try_join_all;
use wakep::net::UdpSocket;

use crate::run;

async fn bind() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").await.unwrap()
}

#[test]
fn queued_datagrams_all_arrive_with_their_bounds_and_sender() {
    run(async {
        let (ours, theirs, mut buffer) = (bind().await, bind().await, [0; 4]);
        assert_eq!(ours.try_recv(&mut buffer).unwrap_err().kind(), ErrorKind::WouldBlock);
        for message in ["a", "", "abc"] {
            theirs.send_to(message.as_bytes(), ours.local_addr().unwrap()).await.unwrap();
        }
        let sender = theirs.local_addr().unwrap();
        assert_eq!(ours.peek_from(&mut buffer).await.unwrap(), (1, sender));
        for length in [1, 0, 3] {
            assert_eq!(ours.recv_from(&mut buffer).await.unwrap(), (length, sender));
        }
    });
}

#[test]
fn several_tasks_receive_on_one_socket() {
    run(async {
        let (ours, theirs) = (Arc::new(bind().await), bind().await);
        theirs.connect(ours.local_addr().unwrap()).await.unwrap();
        let receive = |socket: Arc<UdpSocket>| {
            wakep::spawn(async move { socket.recv(&mut [0; 8]).await.unwrap() })
        };
        let receivers = Vec::from_iter(vec![ours; 20].into_iter().map(receive));
        for _ in 0..20 {
            wakep::yield_now().await;
            theirs.send(b"x").await.unwrap();
        }
        assert_eq!(try_join_all(receivers).await.unwrap(), [1; 20]);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_refusal_wakes_the_receiver_and_the_socket_then_sleeps_again() {
    run(async {
        // A socket that is connected elsewhere keeps its port, and refuses everyone else.
        let (ours, deaf, mut buffer) = (bind().await, bind().await, [0; 8]);
        deaf.connect(deaf.local_addr().unwrap()).await.unwrap();
        ours.connect(deaf.local_addr().unwrap()).await.unwrap();
        assert!(futures::poll!(std::pin::pin!(ours.recv(&mut buffer))).is_pending());
        ours.send(b"x").await.unwrap();
        assert_eq!(ours.recv(&mut buffer).await.unwrap_err().kind(), ErrorKind::ConnectionRefused);
        let wait =
            wakep::time::timeout(wakep::time::Duration::from_millis(20), ours.recv(&mut buffer));
        let (result, polls) = crate::count_polls(wait).await;
        assert!(result.is_err() && polls < 5, "{polls} polls");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn several_unix_senders_wait_for_room_and_lose_nothing() {
    use wakep::net::UnixDatagram;
    run(async {
        let (sender, receiver) = UnixDatagram::pair().unwrap();
        for sender in std::iter::repeat_n(Arc::new(sender), 4) {
            wakep::spawn(async move {
                for _ in 0..1000 {
                    sender.send(&[0; 1000]).await.unwrap();
                }
            });
        }
        for _ in 0..4000 {
            assert_eq!(receiver.recv(&mut [0; 2000]).await.unwrap(), 1000);
        }
    });
}
