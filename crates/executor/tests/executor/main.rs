//! The executor, through the names that users import.

#[allow(dead_code)]
mod support;
mod tasks;
