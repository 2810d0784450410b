//! Building a runtime by hand, and seeing what it does.
//!
//! Most programs need only [`#[wakep::main]`](macro@crate::main). A [`Runtime`] is for other
//! settings, for several runtimes in one process, or for async code inside a synchronous program.

pub use wakep_executor::diagnostics::*;
pub use wakep_executor::{
    Builder, EnterGuard, Handle, JoinError, JoinHandle, Runtime, TryCurrentError,
};
