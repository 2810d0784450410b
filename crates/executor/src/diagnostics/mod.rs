//! Views of what a runtime is doing.

mod dump;
mod metrics;
mod text;
mod witness;

pub use dump::{Dump, TaskGroup, TaskInfo, TaskState};
pub use metrics::{Metrics, ProcMetrics, SiteHandoffs};
pub use wakep_context::wait::WaitReason;
pub(crate) use witness::Witness;
