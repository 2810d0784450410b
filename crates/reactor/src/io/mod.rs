//! I/O readiness: what the OS last said of each source, and who waits to hear more.

mod flags;
#[cfg(all(test, wakep_loom))]
mod loom;
mod readiness;
mod source;
mod table;

pub use flags::{Interest, Ready};
pub use readiness::ReadyEvent;
pub use source::{Source, Waiter};
pub(crate) use table::Table;
