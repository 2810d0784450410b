//! Go's scheduler for Rust futures.
