//! Linux answers from its caches, or says that it would have to wait.
//!
//! Every function returns `None` where the pool must make the ordinary call, which also reports
//! any error. What a network or user-space file system could still block in is announced.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use wakep_executor::block_in_place;
use wakep_sys::descriptor::{clear_flags, wait_until_readable};
use wakep_sys::file::{is_on_tmpfs, open_cached, read_cached};

use super::MAX_TRANSFER;
use crate::pool;

/// Looks at a path whose every component is cached, without opening it: opening a FIFO or a
/// device can wait, and has effects.
fn probe(path: &Path) -> Option<Metadata> {
    open_cached(path, libc::O_PATH).ok()?.metadata().ok()
}

pub(super) fn metadata(path: &Path) -> Option<Metadata> {
    block_in_place(|| probe(path))
}

/// Opens a regular file for reading.
pub(super) fn open(path: &Path) -> Option<io::Result<File>> {
    block_in_place(|| probe(path)?.is_file().then(|| File::open(path)))
}

/// Reads a file to its end, if its path is cached: in place if it is small, regular and cached too.
///
/// It saves the [`probe`] by opening whatever is there without waiting. That may have had effects,
/// so the pool carries on with the same descriptor.
pub(super) async fn read_whole(path: &Path) -> Option<io::Result<Vec<u8>>> {
    let mut bytes = Vec::new();
    let unfinished = block_in_place(|| {
        let file = open_cached(path, libc::O_NONBLOCK | libc::O_NOCTTY).ok()?;
        Some(read_small(&file, &mut bytes).is_none().then_some(file))
    })?;
    Some(match unfinished {
        None => Ok(bytes),
        Some(file) => pool::run(move || read_rest(file, bytes)).await,
    })
}

/// Fills `bytes` with what is cached of a small regular file. `None` means that more may follow.
fn read_small(file: &File, bytes: &mut Vec<u8>) -> Option<()> {
    let about = file.metadata().ok().filter(Metadata::is_file)?;
    // Files that the kernel makes up as they are read claim to be empty.
    let length = usize::try_from(about.len()).ok().filter(|n| (1..=MAX_TRANSFER).contains(n))?;
    // The spare byte shows whether the file has grown.
    *bytes = vec![0; length + 1];
    let count = CachedReader::default().read(file, bytes).unwrap_or(0);
    bytes.truncate(count);
    (count == length).then_some(())
}

/// Appends the rest of a file that was opened without waiting.
fn read_rest(mut file: File, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if file.metadata()?.file_type().is_fifo() {
        // An ordinary open would have waited for a writer. Until one comes, a read finds the end.
        pool::uninterrupted(|| wait_until_readable(file.as_fd()))?;
    }
    clear_flags(file.as_fd())?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// How one file's cached data can be read.
#[derive(Debug, Default)]
pub(super) enum CachedReader {
    /// With `RWF_NOWAIT`, as far as is known.
    #[default]
    NoWait,
    /// With an ordinary read: tmpfs lacks the flag, but keeps everything in memory.
    InMemory,
    Never,
}

impl CachedReader {
    /// Reads at the file's position.
    #[inline]
    pub(super) fn read(&mut self, file: &File, buf: &mut [u8]) -> Option<usize> {
        match self {
            Self::Never => None,
            Self::InMemory => read_in_place(file, buf),
            Self::NoWait => {
                match read_cached(file, buf) {
                    // Linux 5.9 and 5.10 can report the end too soon.
                    Ok(0) if file.metadata().ok()?.is_file() => read_in_place(file, buf),
                    Ok(count) => Some(count),
                    Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                        *self = if is_in_memory(file) { Self::InMemory } else { Self::Never };
                        self.read(file, buf)
                    }
                    Err(_) => None,
                }
            }
        }
    }
}

fn read_in_place(mut file: &File, buf: &mut [u8]) -> Option<usize> {
    block_in_place(|| file.read(buf)).ok()
}

/// Devices and FIFOs live on tmpfs too, and are not in memory.
fn is_in_memory(file: &File) -> bool {
    block_in_place(|| is_on_tmpfs(file) && file.metadata().is_ok_and(|metadata| metadata.is_file()))
}
