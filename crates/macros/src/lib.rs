//! The macros of the wakep runtime. Use them through the `wakep` crate.
