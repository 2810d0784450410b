//! Files and directories, shaped like [`std::fs`].
//!
//! Calls run on the blocking pool, with two exceptions:
//!
//! - On Linux, opening for reading, reading and [`metadata`] use no other thread when the kernel
//!   has the answer cached.
//! - A [`File`] writes in place, so that a write is complete only once the OS has the bytes.
//!
//! A call on the pool runs to its end even if its future is dropped.
//!
//! ```
//! # wakep::block_on(async {
//! # let path = std::env::temp_dir().join(format!("wakep-doc-{}", std::process::id()));
//! wakep::fs::write(&path, "hello").await?;
//! assert_eq!(wakep::fs::read_to_string(&path).await?, "hello");
//! wakep::fs::remove_file(&path).await
//! # }).unwrap();
//! ```

mod dir;
mod file;
mod open_options;
mod path;
#[cfg_attr(target_os = "linux", path = "sys/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "sys/portable.rs")]
mod sys;

pub use dir::{DirBuilder, DirEntry, ReadDir, read_dir};
pub use file::File;
pub use open_options::OpenOptions;
pub use path::*;

/// The most that one read moves: a few hundred microseconds of copying, so that a poll
/// stays short and a pool job's buffer small.
const MAX_TRANSFER: usize = 2 << 20;
