//! Why a task waits, for task dumps.

use std::cell::Cell;
use std::fmt;

/// What a task was waiting for when its poll returned `Pending`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WaitReason {
    /// A future that is not one of wakep's.
    Other,
    /// Room in a channel, or a receiver.
    ChannelSend,
    /// A message.
    ChannelReceive,
    /// Any arm of a `select!`.
    Select,
    /// A lock or a permit.
    Lock,
    /// The tasks of a wait group.
    WaitGroup,
    /// A timer.
    Sleep,
    /// A socket, a pipe or another descriptor.
    Io,
    /// Another task.
    Join,
    /// A job on the blocking pool.
    BlockingCall,
    /// A `Notify`.
    Notify,
}

impl WaitReason {
    /// Every reason, at the index that `as usize` gives.
    pub const ALL: [Self; 11] = [
        Self::Other,
        Self::ChannelSend,
        Self::ChannelReceive,
        Self::Select,
        Self::Lock,
        Self::WaitGroup,
        Self::Sleep,
        Self::Io,
        Self::Join,
        Self::BlockingCall,
        Self::Notify,
    ];
}

impl fmt::Display for WaitReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Other => "other",
            Self::ChannelSend => "channel send",
            Self::ChannelReceive => "channel receive",
            Self::Select => "select",
            Self::Lock => "lock",
            Self::WaitGroup => "wait group",
            Self::Sleep => "sleep",
            Self::Io => "I/O",
            Self::Join => "join",
            Self::BlockingCall => "blocking call",
            Self::Notify => "notify",
        })
    }
}

thread_local! {
    static REASON: Cell<WaitReason> = const { Cell::new(WaitReason::Other) };
}

/// Says why the caller is about to return `Pending`. The last word in a poll counts.
#[inline]
pub fn note(reason: WaitReason) {
    // `with` is inlined where `set` is not.
    REASON.with(|noted| noted.set(reason));
}

/// Returns the reason last noted on this thread, and forgets it.
#[inline]
pub fn take() -> WaitReason {
    REASON.replace(WaitReason::Other)
}
