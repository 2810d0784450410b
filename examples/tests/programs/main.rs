//! Runs each example as a user would.

pub mod program;
