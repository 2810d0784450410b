//! Channels, `select!`, locks and wait groups.
//!
//! Each workload is generic over an executor and a primitive, so a crate that is no runtime is
//! entered on the one that it is usually paired with.

pub mod channel;
pub mod limit;
pub mod lock;
pub mod select;
pub mod threads;
pub mod wait_group;

mod peers;

pub use peers::enter_peers;

/// The sum of the numbers from 1 to `n`.
fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}
