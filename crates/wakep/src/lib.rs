//! Go's scheduler for Rust futures.

mod broadcast;
pub mod fs;
pub mod io;
mod locate;
pub mod net;
mod pool;
pub mod process;
pub mod runtime;
pub mod signal;
pub mod task;
pub mod time;

pub use wakep_executor::{
    Handle, JoinError, JoinHandle, Runtime, block_in_place, block_on, spawn, spawn_blocking,
    task_local, yield_now,
};
pub use wakep_macros::{main, test};
