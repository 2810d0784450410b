//! JSON, with every sample. An infinite ratio is `null`.

use serde_json::{Map, Value, json};

use super::Report;
use crate::Better;
use crate::results::{Cell, Row, Verdict};

pub(super) fn render(report: &Report) -> String {
    let facts = report.environment.iter().map(|(label, fact)| (label.to_string(), json!(fact)));
    let document = json!({
        "environment": Map::from_iter(facts),
        "notes": report.notes,
        "results": Value::from_iter(report.rows.iter().map(row)),
    });
    format!("{document:#}\n")
}

fn row(row: &Row) -> Value {
    json!({
        "group": row.workload.group,
        "workload": row.workload.name,
        "method": row.workload.method,
        "procs": row.procs,
        "metric": row.metric.name,
        "unit": row.metric.unit,
        "better": if row.metric.better == Better::Lower { "lower" } else { "higher" },
        "contenders": Map::from_iter(row.cells.iter().map(|c| (c.contender.to_owned(), cell(c)))),
        "targets": Value::from_iter(row.verdicts.iter().map(verdict)),
    })
}

fn cell(cell: &Cell) -> Value {
    match cell.summary {
        Some(summary) => json!({
            "samples": cell.samples,
            "median": summary.median,
            "spread": summary.spread(),
            "wakep_times_better": cell.ratio,
        }),
        None => json!({ "error": cell.error }),
    }
}

fn verdict(verdict: &Verdict) -> Value {
    json!({
        "goal": verdict.goal,
        "peer": verdict.peer,
        "wanted": verdict.wanted,
        "ratio": verdict.ratio,
        "status": verdict.status.word(),
    })
}
