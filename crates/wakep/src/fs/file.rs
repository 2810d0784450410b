//! An open file.
//!
//! A read that misses the cache is a pool job with a buffer of its own, and may outlive the future
//! that started it. Its bytes are kept for the next read. Whatever else depends on the position
//! first waits for that job and moves the position back over those bytes.

use std::collections::VecDeque;
use std::fs::{self, FileTimes, Metadata, Permissions};
use std::future::poll_fn;
use std::io::{self, IoSlice, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::SystemTime;

use wakep_context::budget;
use wakep_executor::{JoinHandle, block_in_place};

use super::sys::{self, CachedReader};
use super::{MAX_TRANSFER, OpenOptions};
use crate::io::methods::descriptor_traits;
use crate::io::{AsyncRead, AsyncSeek, AsyncWrite};
use crate::pool::{self, poll_in_place, uninterrupted};
use crate::task::consume_budget;

/// An open file, which implements `AsyncRead`, `AsyncWrite` and `AsyncSeek`.
///
/// Nothing is buffered on the way out. A write is made in place, as with
/// [`block_in_place`](crate::block_in_place), so it has reached the OS, and reported its own error,
/// by the time it completes. There is no need to flush before dropping the file. A write that
/// blocks holds up its own task, but no other.
///
/// # Cancel safety
///
/// A `read` that is dropped loses no data, and a `write` that is dropped has written nothing.
///
/// ```
/// use wakep::io::AsyncReadExt;
///
/// # wakep::block_on(async {
/// let mut file = wakep::fs::File::open(std::env::current_exe()?).await?;
/// let mut header = [0; 4];
/// file.read_exact(&mut header).await?;
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub struct File {
    std: Arc<fs::File>,
    cached: CachedReader,
    reading: Option<JoinHandle<io::Result<Vec<u8>>>>,
    /// Taken from the OS, and not yet by the caller. Empty while a job reads.
    unread: VecDeque<u8>,
    /// Whether the length has been set since the last read, which outdates what was read ahead.
    resized: AtomicBool,
}

impl File {
    /// Opens a file for reading.
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        consume_budget().await;
        match sys::open(path.as_ref()) {
            Some(opened) => opened.map(Self::from_std),
            None => Self::options().read(true).open(path).await,
        }
    }

    /// Opens a file for writing, and creates or empties it.
    pub async fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::options().write(true).create(true).truncate(true).open(path).await
    }

    /// Creates a file for reading and writing, and fails if it exists.
    pub async fn create_new(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::options().read(true).write(true).create_new(true).open(path).await
    }

    /// Options for opening a file, all off.
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Adopts a standard file.
    #[inline]
    pub fn from_std(std: fs::File) -> Self {
        let (cached, resized) = Default::default();
        Self { std: Arc::new(std), cached, reading: None, unread: VecDeque::new(), resized }
    }

    /// Returns the standard file, at the position that the caller has read to, once no call on
    /// the pool uses it.
    pub async fn into_std(mut self) -> fs::File {
        // A read that failed has moved nothing.
        let _ = poll_fn(|cx| self.poll_settle(cx)).await;
        let mut shared = self.std;
        loop {
            match Arc::try_unwrap(shared) {
                Ok(file) => return file,
                // Only after a call such as `sync_all` was given up.
                Err(still_shared) => shared = still_shared,
            }
            crate::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    }

    /// Returns the standard file, unless a call that was given up is unfinished.
    pub fn try_into_std(self) -> Result<fs::File, Self> {
        if self.reading.is_some() || !self.unread.is_empty() {
            return Err(self);
        }
        Arc::try_unwrap(self.std).map_err(|std| Self { std, ..self })
    }

    async fn on_the_pool<T: Send + 'static>(
        &self,
        call: impl FnOnce(&fs::File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let file = Arc::clone(&self.std);
        pool::run(move || call(&file)).await
    }

    /// Waits until the file's data and metadata are on the device.
    pub async fn sync_all(&self) -> io::Result<()> {
        self.on_the_pool(fs::File::sync_all).await
    }

    /// Waits until the file's data is on the device.
    pub async fn sync_data(&self) -> io::Result<()> {
        self.on_the_pool(fs::File::sync_data).await
    }

    /// Cuts the file, or extends it with zeros. The position stays.
    ///
    /// Like a write, this happens in place, so it cannot land after a later one.
    pub async fn set_len(&self, size: u64) -> io::Result<()> {
        self.resized.store(true, Relaxed);
        poll_fn(|cx| poll_in_place(cx, || self.std.set_len(size))).await
    }

    /// Describes the file. An open file's metadata is in memory, so this happens in place.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        poll_fn(|cx| poll_in_place(cx, || self.std.metadata())).await
    }

    /// Another handle to the same open file, which shares its position.
    pub async fn try_clone(&self) -> io::Result<Self> {
        self.std.try_clone().map(Self::from_std)
    }

    /// Changes the file's permissions.
    pub async fn set_permissions(&self, perm: Permissions) -> io::Result<()> {
        self.on_the_pool(move |file| file.set_permissions(perm)).await
    }

    /// Changes the file's times.
    pub async fn set_times(&self, times: FileTimes) -> io::Result<()> {
        self.on_the_pool(move |file| file.set_times(times)).await
    }

    /// Changes the time of the file's last modification.
    pub async fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.set_times(FileTimes::new().set_modified(time)).await
    }

    #[inline]
    fn start_reading(&mut self, length: usize) {
        let (file, mut bytes) =
            (Arc::clone(&self.std), Vec::from(std::mem::take(&mut self.unread)));
        self.reading = Some(wakep_executor::spawn_blocking(move || {
            bytes.resize(length, 0);
            let count = uninterrupted(|| (&*file).read(&mut bytes))?;
            bytes.truncate(count);
            Ok(bytes)
        }));
    }

    /// Waits for the job that reads, if there is one.
    #[inline]
    fn poll_reading(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if let Some(bytes) = ready!(pool::poll_job(&mut self.reading, cx)) {
            self.unread = bytes?.into();
        }
        Poll::Ready(Ok(()))
    }

    /// Makes the OS's position the one that the caller has read to.
    #[inline]
    fn poll_settle(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.reading.is_none() && self.unread.is_empty() {
            return Poll::Ready(Ok(()));
        }
        // A terminal or a pipe has no position, and its read may be waiting for this very write.
        if !block_in_place(|| {
            self.std.metadata().is_ok_and(|about| about.is_file())
                || (&*self.std).stream_position().is_ok()
        }) {
            return Poll::Ready(Ok(()));
        }
        ready!(self.poll_reading(cx))?;
        (&*self.std).seek_relative(-(self.unread.len() as i64))?;
        self.unread.clear();
        Poll::Ready(Ok(()))
    }

    fn poll_settled<T>(
        &mut self,
        cx: &mut Context<'_>,
        mut call: impl FnMut(&fs::File) -> io::Result<T>,
    ) -> Poll<io::Result<T>> {
        ready!(self.poll_settle(cx))?;
        poll_in_place(cx, || call(&self.std))
    }
}

impl AsyncRead for File {
    #[inline]
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        ready!(budget::poll_spend(cx));
        let this = &mut *self;
        if *this.resized.get_mut() {
            ready!(this.poll_settle(cx))?;
            *this.resized.get_mut() = false;
        }
        if this.reading.is_none() && this.unread.is_empty() && !buf.is_empty() {
            let length = buf.len().min(MAX_TRANSFER);
            if let Some(count) = this.cached.read(&this.std, &mut buf[..length]) {
                return Poll::Ready(Ok(count));
            }
            this.start_reading(length);
        }
        ready!(this.poll_reading(cx))?;
        Poll::Ready(this.unread.read(buf))
    }
}

impl AsyncWrite for File {
    #[inline]
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_settled(cx, |mut file| file.write(buf))
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll_settled(cx, |mut file| file.write_vectored(bufs))
    }

    #[inline]
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    #[inline]
    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl AsyncSeek for File {
    #[inline]
    fn poll_seek(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        position: SeekFrom,
    ) -> Poll<io::Result<u64>> {
        self.poll_settled(cx, |mut file| file.seek(position))
    }
}

impl From<fs::File> for File {
    fn from(std: fs::File) -> Self {
        Self::from_std(std)
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.std.fmt(f)
    }
}

descriptor_traits!(File, this => this.std);

#[cfg(windows)]
impl std::os::windows::io::AsHandle for File {
    fn as_handle(&self) -> std::os::windows::io::BorrowedHandle<'_> {
        self.std.as_handle()
    }
}
