//! tracing's spans across polls and threads.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Instrument, info, info_span};

use crate::support::run;

#[test]
fn each_event_is_in_its_own_tasks_span() {
    run(async {
        let (mut log, writer) = io::pipe().unwrap();
        let format = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
        let dispatch = Dispatch::new(format.with_writer(Arc::new(writer)).finish());
        let tasks = (0..20).map(move |id| {
            let work = async move {
                wakep::time::sleep(Duration::from_millis(1)).await;
                wakep::yield_now().await;
                info!("from {id}");
            };
            let traced = async move { work.instrument(info_span!("task", id)).await };
            wakep::spawn(traced.with_subscriber(dispatch.clone()))
        });
        futures::future::try_join_all(tasks).await.unwrap();

        let mut text = String::new();
        log.read_to_string(&mut text).unwrap();
        assert_eq!(text.lines().count(), 20);
        for id in 0..20 {
            assert!(
                text.lines().any(|line| line == format!("task{{id={id}}}: from {id}")),
                "{text}"
            );
        }
    });
}
