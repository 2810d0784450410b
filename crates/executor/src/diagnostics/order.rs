//! Sorting for reports. Each use of the standard sort would add a copy of it to every user's build.

/// Sorts a few items by insertion.
pub(super) fn sorted<T, K: Ord>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut sorted = Vec::new();
    for item in items {
        sorted.insert(sorted.partition_point(|other| key(other) <= key(&item)), item);
    }
    sorted
}
