//! Makes doctests of the manual's snippets.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/blocking.md")]
mod blocking {}

#[doc = include_str!("../../docs/diagnostics.md")]
mod diagnostics {}

#[doc = include_str!("../../docs/for-go-programmers.md")]
mod for_go_programmers {}

#[doc = include_str!("../../docs/io.md")]
mod io {}
