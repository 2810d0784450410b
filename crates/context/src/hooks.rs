//! Services of the scheduler, for crates that do not depend on it.

use std::sync::OnceLock;

/// The scheduler's side of the functions in this module.
#[derive(Clone, Copy, Debug)]
pub struct Hooks {
    /// See [`before_blocking`].
    pub before_blocking: fn(),
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// Installs the hooks for the process. Each runtime does so as it starts; the first call counts.
pub fn install(hooks: Hooks) {
    HOOKS.get_or_init(|| hooks);
}

/// Announces that this thread is about to sleep. Inside a task, its P goes to another thread.
pub fn before_blocking() {
    if let Some(hooks) = HOOKS.get() {
        (hooks.before_blocking)();
    }
}
