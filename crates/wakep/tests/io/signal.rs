use std::io::ErrorKind;
use std::pin::pin;

use futures::poll;
use rustix::process::{Signal, getpid, kill_process};
use wakep::signal::ctrl_c;
use wakep::signal::unix::{SignalKind, signal};
use wakep_testkit::{in_child_process, time_limit};

use crate::run;

#[test]
fn every_listener_hears_its_own_signal_and_no_earlier_one() {
    in_child_process(|| {
        let [mut one, mut other] = [(); 2].map(|()| signal(SignalKind::user_defined1()).unwrap());
        let mut unrelated = signal(SignalKind::user_defined2()).unwrap();
        run(async move {
            for _ in 0..100 {
                assert!(poll!(pin!(one.recv())).is_pending());
                kill_process(getpid(), Signal::USR1).unwrap();
                assert_eq!((one.recv().await, other.recv().await), (Some(()), Some(())));
            }
            assert!(poll!(pin!(unrelated.recv())).is_pending());
            assert!(poll!(pin!(signal(SignalKind::user_defined1()).unwrap().recv())).is_pending());
        });
    });
}

#[test]
fn ctrl_c_is_heard_by_one_runtime_after_another() {
    in_child_process(|| {
        for _ in 0..2 {
            run(async {
                let mut pressed = pin!(ctrl_c());
                assert!(poll!(&mut pressed).is_pending());
                kill_process(getpid(), Signal::INT).unwrap();
                pressed.await.unwrap();
            });
        }
    });
}

#[test]
fn signals_that_cannot_be_handled_are_refused_by_number() {
    let _limit = time_limit();
    for number in [libc::SIGKILL, libc::SIGSTOP, libc::SIGSEGV, 0, -1, 1000] {
        let error = signal(SignalKind::from_raw(number)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(&number.to_string()), "{error}");
    }
}
