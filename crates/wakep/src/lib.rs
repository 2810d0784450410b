//! Go's scheduler for Rust futures.

pub mod runtime;
pub mod task;

pub use wakep_executor::{
    Handle, JoinError, JoinHandle, Runtime, block_in_place, block_on, spawn, spawn_blocking,
    task_local, yield_now,
};
pub use wakep_macros::{main, test};
