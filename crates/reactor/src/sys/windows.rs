//! Windows: mio keeps state inside each socket, so it is registered while it is still unshared,
//! and leaves the poller when it is dropped or unwrapped.

use std::io;

/// mio asks for another event only after an operation has returned `WouldBlock`.
pub(crate) const SHORT_READ_DRAINS: bool = false;

/// What a [`Source`](crate::Source) can watch: anything with a descriptor on Unix, and mio's
/// types on Windows.
pub trait Pollable: mio::event::Source {}

impl<T: mio::event::Source> Pollable for T {}

/// Stands in for a descriptor.
pub(crate) struct Descriptor;

impl Descriptor {
    pub(crate) fn of(_: &impl Pollable) -> Self {
        Self
    }

    /// The object to register at once.
    pub(crate) fn eager(io: &mut impl Pollable) -> Option<&mut dyn mio::event::Source> {
        Some(io)
    }

    pub(crate) fn with<T>(
        &self,
        _: impl FnOnce(&mut dyn mio::event::Source) -> io::Result<T>,
    ) -> io::Result<T> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
