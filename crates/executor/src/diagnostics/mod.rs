//! Views of what a runtime is doing.

mod metrics;

pub use metrics::{Metrics, ProcMetrics, SiteHandoffs};
