//! Markdown: a table for each group of workloads.

use super::{LEGEND, Report};
use crate::plan::distinct;
use crate::results::{Cell, Row, Status, Verdict};
use crate::suite::rank;

pub(super) fn render(report: &Report) -> String {
    let facts =
        report.environment.iter().map(|(label, fact)| format!("- {label}: {}", escape(fact)));
    let mut blocks = vec![Vec::from_iter(facts).join("\n"), LEGEND.to_owned()];
    blocks.extend(report.notes.iter().cloned());
    for rows in report.rows.chunk_by(|a, b| a.workload.group == b.workload.group) {
        blocks.push(format!("### {}", escape(rows[0].workload.group)));
        blocks.push(table(rows));
    }
    blocks.join("\n\n") + "\n"
}

fn table(rows: &[Row]) -> String {
    let mut contenders = distinct(rows.iter().flat_map(|row| &row.cells).map(|c| c.contender));
    contenders.sort_by_key(|name| rank(name));
    let names = Vec::from_iter(contenders.iter().map(|name| escape(name))).join(" | ");
    let mut lines = vec![
        format!("| workload | Ps | metric | {names} | targets |"),
        format!("|---|--:|---|{}---|", "--:|".repeat(contenders.len())),
    ];
    for row in rows {
        let cells = contenders.iter().map(|name| row.cell(name).map(cell).unwrap_or_default());
        lines.push(format!(
            "| {} | {} | {} | {} | {} |",
            escape(&row.workload.name),
            row.procs,
            escape(&row.metric_text()),
            Vec::from_iter(cells).join(" | "),
            Vec::from_iter(row.verdicts.iter().map(verdict)).join("<br>"),
        ));
    }
    lines.join("\n")
}

fn cell(cell: &Cell) -> String {
    let figure = format!("{} {}", cell.median_text(), cell.spread_text());
    let ratio = cell.ratio.map(|_| format!("<br>{}", cell.ratio_text())).unwrap_or_default();
    figure.trim_end().to_owned() + &ratio
}

fn verdict(verdict: &Verdict) -> String {
    let text = escape(&verdict.text());
    if verdict.status == Status::Missed { format!("**{text}**") } else { text }
}

fn escape(text: &str) -> String {
    let escape = |c| "\\`*_[]<>|&".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}
