//! Go's scheduler for Rust futures.

mod broadcast;
#[cfg(any(feature = "hyper", feature = "tokio-io"))]
mod forward;
pub mod fs;
#[cfg(feature = "hyper")]
pub mod hyper;
pub mod io;
mod locate;
pub mod net;
mod pool;
pub mod process;
#[cfg(feature = "quinn")]
pub mod quinn;
pub mod runtime;
pub mod signal;
pub mod task;
pub mod time;
#[cfg(feature = "tokio-io")]
mod tokio_io;

pub use wakep_executor::{
    Handle, JoinError, JoinHandle, Runtime, block_in_place, block_on, spawn, spawn_blocking,
    task_local, yield_now,
};
pub use wakep_macros::{main, test};
