//! Streams in memory, and the helpers that work on any stream.

use std::io::ErrorKind;

use futures::FutureExt;
use wakep::io::prelude::*;
use wakep::io::{BufReader, Cursor, duplex};

use crate::{pattern, run};

#[test]
fn a_duplex_stream_carries_more_than_it_holds_and_then_ends() {
    run(async {
        let (mut near, mut far) = duplex(7);
        let writer = wakep::spawn(async move {
            near.write_all(&pattern(10_000)).await.unwrap();
            near.shutdown().await.unwrap();
            near.read_u8().await.unwrap()
        });
        let mut received = Vec::new();
        far.read_to_end(&mut received).await.unwrap();
        assert_eq!(received, pattern(10_000));
        far.write_u8(9).await.unwrap();
        assert_eq!(writer.await.unwrap(), 9);
    });
}

#[test]
fn a_waiting_writer_learns_that_the_other_end_has_gone() {
    run(async {
        let (mut near, mut far) = duplex(1);
        let writer = wakep::spawn(async move { near.write_all(b"abc").await });
        far.read_u8().await.unwrap();
        drop(far);
        assert_eq!(writer.await.unwrap().unwrap_err().kind(), ErrorKind::BrokenPipe);
    });
}

#[test]
fn numbers_keep_their_byte_order_and_a_cut_one_is_an_error() {
    run(async {
        let mut bytes = Cursor::new(Vec::new());
        bytes.write_u16(0x0102).await.unwrap();
        bytes.write_u32_le(0x0605_0403).await.unwrap();
        assert_eq!(bytes.get_ref(), &[1, 2, 3, 4, 5, 6]);
        assert_eq!(bytes.rewind().await.unwrap(), 0);
        assert_eq!(bytes.read_u16_le().await.unwrap(), 0x0201);
        assert_eq!(bytes.read_i16().await.unwrap(), 0x0304);
        assert_eq!(bytes.read_f32().await.unwrap_err().kind(), ErrorKind::UnexpectedEof);
    });
}

#[test]
fn a_cancelled_wait_for_a_line_keeps_its_start() {
    run(async {
        let (mut near, far) = duplex(64);
        let mut lines = BufReader::new(far).lines();
        near.write_all(b"hel").await.unwrap();
        assert!(lines.next_line().now_or_never().is_none());
        near.write_all(b"lo\r\n").await.unwrap();
        drop(near);
        assert_eq!(lines.next_line().await.unwrap().as_deref(), Some("hello"));
        assert_eq!(lines.next_line().await.unwrap(), None);
    });
}
