//! Dumps, metrics, `WAKEP_DEBUG` and virtual time, through the public interface.

mod dump;
mod metrics;
mod support;
mod virtual_time;
