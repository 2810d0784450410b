//! Runs each example as a user would.

mod channels;
mod chat;
mod faults;
#[cfg(feature = "hyper")]
mod http;
#[cfg(feature = "tokio")]
mod misbehaving;
pub mod program;
mod tcp;
mod tour;
