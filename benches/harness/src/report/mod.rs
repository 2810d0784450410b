//! The forms in which results are shown.

mod chart;
mod json;
mod markdown;
mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use terminal::{list, render as terminal};

use crate::Better;
use crate::results::{Cell, Row, Verdict};

pub(crate) struct Report<'a> {
    pub rows: Vec<Row<'a>>,
    pub environment: Vec<(&'static str, String)>,
    pub notes: &'a [String],
}

type Render = fn(&Report) -> String;

/// The files that a race writes.
pub(crate) const FILES: [(&str, Render); 3] = [
    ("results.json", json::render),
    ("results.md", markdown::render),
    ("results.svg", chart::render),
];

const LEGEND: &str = "Each figure is a median, ± half the range of the runs. \
                      A ratio (×) is how many times better wakep is.";

/// At least three significant digits, with thousands set apart.
pub(crate) fn number(value: f64) -> String {
    match value {
        f64::INFINITY => "∞".to_owned(),
        0.0 => "0".to_owned(),
        ..0.1 => format!("{value:.4}"),
        ..1.0 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => {
            let mut digits = format!("{value:.0}");
            for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
                digits.insert(at, ',');
            }
            digits
        }
    }
}

impl Cell {
    fn median_text(&self) -> String {
        self.summary.map_or("failed".to_owned(), |summary| number(summary.median))
    }

    /// Empty where there is only one run.
    fn spread_text(&self) -> String {
        let summary = self.summary.filter(|_| self.samples.len() > 1);
        summary.map(|s| format!("±{:.0}%", s.spread() * 100.0)).unwrap_or_default()
    }

    fn ratio_text(&self) -> String {
        self.ratio.map(|ratio| format!("{}×", number(ratio))).unwrap_or_default()
    }
}

impl Row<'_> {
    fn metric_text(&self) -> String {
        let direction =
            if self.metric.better == Better::Higher { ", higher is better" } else { "" };
        format!("{} ({}{direction})", self.metric.name, self.metric.unit)
    }

    fn procs_text(&self) -> String {
        format!("{} P{}", self.procs, if self.procs == 1 { "" } else { "s" })
    }
}

impl Verdict {
    /// With the ratio, unless the peer's own cell shows it.
    fn text(&self) -> String {
        let ratio = if self.peer.is_none() {
            format!(" ({}×)", number(self.ratio))
        } else {
            String::new()
        };
        format!("{}{ratio}: {}", self.goal, self.status.word())
    }
}
