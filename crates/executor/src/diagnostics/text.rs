//! How names, places and times are written for people.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::time::Duration;

use crate::task::{Id, Site};

/// The characters of a name that are shown.
const MAX_NAME: usize = 200;

/// Writes a report to stderr in one piece. Not `eprintln!`, which panics if stderr is closed.
pub(super) fn emit(report: impl Display) {
    _ = io::stderr().write_all(format!("{report}\n").as_bytes());
}

/// The part of a name that is shown, and a mark if that is not all.
pub(super) fn shorten(name: &str) -> (&str, &'static str) {
    name.char_indices().nth(MAX_NAME).map_or((name, ""), |(end, _)| (&name[..end], "..."))
}

/// A name in quotes, with line breaks, terminal controls and direction marks escaped.
pub(super) fn quoted(name: &str) -> impl Display {
    let (shown, mark) = shorten(name);
    fmt::from_fn(move |f| write!(f, "{shown:?}{mark}"))
}

/// `task 7 "indexer"`.
pub(super) fn task(id: Id, name: Option<&str>) -> impl Display {
    fmt::from_fn(move |f| match name {
        Some(name) => write!(f, "task {id} {}", quoted(name)),
        None => write!(f, "task {id}"),
    })
}

/// `src/main.rs:12`.
pub(super) fn site(site: Site) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}:{}", site.file(), site.line()))
}

/// `1 task` or `2 tasks`.
pub(super) fn count(count: usize, noun: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

/// A span of time to two or three digits.
pub(super) fn span(span: Duration) -> impl Display {
    let seconds = span.as_secs_f64();
    fmt::from_fn(move |f| match span.as_millis() {
        1..10 => write!(f, "{:.1} ms", seconds * 1e3),
        millis @ ..1_000 => write!(f, "{millis} ms"),
        1_000..120_000 => write!(f, "{seconds:.1} s"),
        120_000..7_200_000 => write!(f, "{:.0} min", seconds / 60.0),
        _ => write!(f, "{:.1} h", seconds / 3600.0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_take_a_fitting_unit() {
        let shown = [0, 2_540, 999_999, 1_240_000, 600_000_000, 9_000_000_000]
            .map(|micros| span(Duration::from_micros(micros)).to_string());
        assert_eq!(shown, ["0 ms", "2.5 ms", "999 ms", "1.2 s", "10 min", "2.5 h"]);
    }

    #[test]
    fn a_long_name_is_cut_between_characters() {
        let shown = quoted(&"é".repeat(MAX_NAME + 1)).to_string();
        assert_eq!(shown, format!("\"{}\"...", "é".repeat(MAX_NAME)));
    }
}
