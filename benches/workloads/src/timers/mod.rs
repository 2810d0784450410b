//! Sleeps and timeouts.

mod quiet;
mod sleep;
mod timeout;

use wakep_benches_harness::Suite;

use crate::runtime::Runtime;

const GROUP: &str = "timers";

pub(crate) fn enter<R: Runtime>(suite: &mut Suite) {
    timeout::enter::<R>(suite);
    sleep::enter::<R>(suite);
    quiet::enter::<R>(suite);
}
