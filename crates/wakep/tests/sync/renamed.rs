//! The macros, reached by another name and with no prelude.

#![no_implicit_prelude]

use ::wakep as runtime;

#[test]
fn the_macros_need_no_name_in_scope() {
    let _limit = ::wakep_testkit::time_limit();
    runtime::block_on(async {
        let (tx, rx) = runtime::chan::bounded(0);
        let receive = async {
            runtime::select! { n = rx.recv() => n }
        };
        let (sent, received) = runtime::join!(tx.send(1), receive);
        ::std::assert_eq!((sent.is_ok(), received.unwrap()), (true, 1));
        tx.close();
        ::std::assert!(runtime::try_join!(rx.recv(), rx.recv()).is_err());
    });
}
