//! Runs each example as a user would.

mod chat;
#[cfg(feature = "hyper")]
mod http;
pub mod program;
mod tcp;
mod tour;
