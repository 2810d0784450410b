use std::io::{Read, Write};
use std::net::TcpStream;

use wakep_testkit::time_limit;

use crate::program::Server;

fn send(server: &Server, requests: &str) -> TcpStream {
    let mut stream = server.connect();
    stream.write_all(requests.as_bytes()).unwrap();
    stream
}

fn read_all(mut stream: TcpStream) -> String {
    let mut responses = String::new();
    stream.read_to_string(&mut responses).unwrap();
    responses
}

#[test]
fn the_http_server_keeps_connections_alive_and_refuses_nonsense() {
    let _limit = time_limit();
    let server = Server::start(env!("CARGO_BIN_EXE_http-server"), &[]);
    assert!(read_all(send(&server, "nonsense\r\n\r\n")).starts_with("HTTP/1.1 400 "));
    let two = "GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nconnection: close\r\n\r\n";
    assert_eq!(read_all(send(&server, two)).matches("\r\n\r\nHello, world!\n").count(), 2);
}

#[test]
#[cfg(all(unix, feature = "axum"))]
fn the_axum_service_answers_the_request_in_progress_after_ctrl_c() {
    use rustix::process::{Pid, Signal, kill_process};

    let _limit = time_limit();
    let mut server = Server::start(env!("CARGO_BIN_EXE_axum-service"), &[]);
    let _idle = server.connect();
    let slow = send(&server, "GET /sleep/500 HTTP/1.1\r\n\r\n");
    assert_eq!(server.next_line(), "sleeping for 500 ms\n");
    kill_process(Pid::from_raw(server.id() as i32).unwrap(), Signal::INT).unwrap();
    assert!(read_all(slow).ends_with("slept for 500 ms\n"));
    let (status, printed) = server.wait();
    assert!(status.success());
    assert_eq!(printed, "finishing the requests in progress\nstopped\n");
}
