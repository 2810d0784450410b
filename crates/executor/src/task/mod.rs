//! G: tasks, and the ways to start, join and identify them.

mod builder;
mod finish_line;
mod harness;
mod id;
mod join_error;
mod join_handle;
mod join_set;
mod local;
mod meta;
mod outcome;
mod raw;
mod spawn;
mod spawn_blocking;
mod yield_now;

pub use builder::Builder;
pub use id::{Id, id, try_id};
pub use join_error::JoinError;
pub use join_handle::{AbortHandle, JoinHandle};
pub use join_set::JoinSet;
#[doc(hidden)]
pub use local::Slot as __LocalSlot;
pub use local::{AccessError, LocalKey, TaskLocalFuture};
pub(crate) use meta::{Kind, Meta, Origin, Scrutiny, Site, WaitRecord};
pub(crate) use outcome::UnclaimedPanics;
pub(crate) use raw::{Runnable, Stage, TaskRef, cancel};
pub use spawn::spawn;
pub(crate) use spawn::{LARGE_FUTURE, box_if_large, spawn_on};
pub(crate) use spawn_blocking::{BlockingJob, submit_to};
pub use spawn_blocking::{spawn_blocking, spawn_expendable};
pub use yield_now::{consume_budget, unconstrained, yield_now};
