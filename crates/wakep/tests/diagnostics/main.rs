//! Dumps, metrics, `WAKEP_DEBUG` and virtual time, through the public interface.

mod blocked;
mod child;
mod deadlock;
mod dump;
mod metrics;
mod settings;
#[cfg(unix)]
mod sigquit;
mod support;
mod trace;
mod virtual_time;
