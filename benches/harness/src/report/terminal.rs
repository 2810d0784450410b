//! Plain text for the terminal.

use super::{LEGEND, Report, number};
use crate::results::{Row, Status, Verdict};
use crate::suite::Entry;

pub(crate) fn render(report: &Report) -> String {
    let mut lines = vec![String::new()];
    lines.extend(report.environment.iter().map(|(label, fact)| format!("{label:>9}  {fact}")));
    lines.push(format!("\n{LEGEND}"));
    for row in &report.rows {
        lines.push(format!("\n{}, {}: {}", row.workload.name, row.procs_text(), row.metric_text()));
        for cell in &row.cells {
            // A target that is about no peer goes beside wakep.
            let beside = |v: &&Verdict| v.peer.unwrap_or(crate::SUBJECT) == cell.contender;
            let targets =
                row.verdicts.iter().filter(beside).map(|v| format!("target {}", v.text()));
            let remarks: Vec<_> = cell.error.iter().cloned().chain(targets).collect();
            let line = format!(
                "  {:<18}{:>11} {:<6}{:>8}   {}",
                cell.contender,
                cell.median_text(),
                cell.spread_text(),
                cell.ratio_text(),
                remarks.join("; ")
            );
            lines.push(line.trim_end().to_owned());
        }
    }
    lines.push(String::new());
    lines.extend(misses(&report.rows));
    lines.extend(report.notes.iter().cloned());
    lines.join("\n") + "\n"
}

/// The tally of targets, and those that were missed, worst first.
fn misses(rows: &[Row]) -> Vec<String> {
    let mut verdicts: Vec<_> =
        rows.iter().flat_map(|row| row.verdicts.iter().map(move |v| (row, v))).collect();
    let total = verdicts.len();
    verdicts.retain(|(_, verdict)| verdict.status != Status::Met);
    verdicts.sort_by(|(_, a), (_, b)| (a.ratio / a.wanted).total_cmp(&(b.ratio / b.wanted)));
    let tally = (total > 0).then(|| format!("Met {} of {total} targets.", total - verdicts.len()));
    let miss = |(row, verdict): (&Row, &Verdict)| {
        let Verdict { goal, ratio, status, .. } = verdict;
        let what = format!("{} {}", row.workload.name, row.metric.name);
        format!("  {what:<32}{:>8}×   target {goal}: {}", number(*ratio), status.word())
    };
    tally.into_iter().chain(verdicts.into_iter().map(miss)).collect()
}

/// The answer to `--list`.
pub(crate) fn list(entries: &[&Entry], note: Option<String>) -> String {
    let mut lines = Vec::new();
    for group in entries.chunk_by(|a, b| a.workload.group == b.workload.group) {
        lines.push(format!("{}:", group[0].workload.group));
        for Entry { workload, contenders } in group {
            let names = Vec::from_iter(contenders.iter().map(|c| c.name)).join(", ");
            let mark = if workload.headline { '*' } else { ' ' };
            lines.push(format!(
                " {mark}{:<26} {}\n{:29}[{names}]",
                workload.name, workload.method, ""
            ));
        }
    }
    lines.push("* is in the headline set.".to_owned());
    lines.extend(note);
    lines.join("\n") + "\n"
}
