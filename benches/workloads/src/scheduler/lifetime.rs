//! Starting and stopping a runtime, as a test or a short-lived command does.

use wakep_benches_harness::Suite;

use super::timed;
use crate::runtime::Runtime;

pub(crate) fn enter<R: Runtime>(suite: &mut Suite) {
    let method = "Start a runtime, run one task and stop it (smol keeps its global reactor).";
    suite.add(timed("start-stop", method, 20).target("tokio", 1.0), R::NAME, |params| {
        params.time_rounds(|| {
            for n in 0..params.count {
                assert_eq!(R::start(params).run(async move { n }), n);
            }
            params.count
        })
    });
}
