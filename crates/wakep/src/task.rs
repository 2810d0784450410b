//! Starting, joining, naming and yielding tasks.

pub use wakep_executor::task::{
    AbortHandle, AccessError, Builder, Id, JoinError, JoinHandle, JoinSet, LocalKey,
    TaskLocalFuture, consume_budget, id, spawn, spawn_blocking, try_id, unconstrained, yield_now,
};
pub use wakep_executor::{block_in_place, block_on};
