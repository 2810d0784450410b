//! The run-next slot: one task that its P fills, and that anybody can take.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use crate::primitives::AtomicPtr;
use crate::task::Meta;

type Of<M> = async_task::Runnable<M>;

/// The side that anybody can empty.
pub(crate) struct Slot<M = Meta> {
    /// Null, or from `Runnable::into_raw`.
    task: CachePadded<AtomicPtr<()>>,
    _owns: PhantomData<Of<M>>,
}

/// The only side that fills the slot, so that filling needs no read-modify-write.
pub(crate) struct Filler<M = Meta>(Arc<Slot<M>>);

impl<M> Slot<M> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.task.load(Relaxed).is_null()
    }

    #[inline]
    pub(crate) fn take(&self) -> Option<Of<M>> {
        if self.is_empty() {
            return None;
        }
        // Pairs with the store in `fill`.
        let task = NonNull::new(self.task.swap(ptr::null_mut(), Acquire))?;
        // SAFETY: the pointer is from `into_raw`, and the swap gives it to one caller.
        Some(unsafe { Of::from_raw(task) })
    }
}

impl<M> Filler<M> {
    pub(crate) fn new() -> Self {
        let task = CachePadded::new(AtomicPtr::new(ptr::null_mut()));
        Self(Arc::new(Slot { task, _owns: PhantomData }))
    }

    #[inline]
    pub(crate) fn slot(&self) -> &Arc<Slot<M>> {
        &self.0
    }

    /// Fills the slot, or gives the task back if it is full.
    #[inline]
    pub(crate) fn fill(&mut self, task: Of<M>) -> Result<(), Of<M>> {
        if !self.0.is_empty() {
            return Err(task);
        }
        // Others write only null, so this overwrites no task. Pairs with the swap in `take`.
        self.0.task.store(task.into_raw().as_ptr(), Release);
        Ok(())
    }
}

#[cfg(all(test, wakep_loom))]
mod loom_models {
    use loom::sync::atomic::AtomicUsize;
    use loom::thread;

    use super::*;

    #[test]
    fn each_task_is_taken_once_and_whole() {
        loom::model(|| {
            let task = |number| {
                let builder = async_task::Builder::new().metadata(AtomicUsize::new(0));
                let (runnable, handle) = builder.spawn(|_| async {}, |_| {});
                handle.detach();
                runnable.metadata().store(number, Relaxed);
                runnable
            };
            let number =
                |task: Option<Of<AtomicUsize>>| task.map_or(0, |it| it.metadata().load(Relaxed));
            let mut filler = Filler::new();
            let slot = filler.slot().clone();
            let thief = thread::spawn(move || number(slot.take()));
            assert!(filler.fill(task(1)).is_ok());
            let refused = number(filler.fill(task(10)).err());
            let own = number(filler.slot().take());
            assert_eq!(thief.join().unwrap() + refused + own, 11);
        });
    }
}
