//! Runs each example as a user would.

#[cfg(feature = "hyper")]
mod http;
pub mod program;
mod tcp;
