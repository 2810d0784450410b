//! What differs between operating systems.
//!
//! - `light_fence` and `heavy_fence`: a pair that orders like two `SeqCst` fences, with the cost
//!   on the heavy side where the system allows. That side says whether it worked.
//! - `Alarm`: a timer that one thread sleeps on and any thread can set.
//! - `ThreadProbe`: what another thread can learn about a thread.
//! - `own_sleeps`: how often the calling thread has gone to sleep.
//! - `on_sigquit`: a call after each SIGQUIT.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod os;
mod sigquit;

#[cfg_attr(all(test, wakep_loom), allow(unused_imports))]
pub(crate) use os::{Alarm, ThreadProbe, heavy_fence, light_fence, own_sleeps, prepare};
pub(crate) use sigquit::on_sigquit;
