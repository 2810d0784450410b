//! Turns runs into medians, ratios and verdicts.

use crate::plan::{Heat, TARGET_PROCS};
use crate::stats::{Summary, times_better};
use crate::workload::Target;
use crate::{Against, Better, GO, Metric, SUBJECT, Workload};

/// A heat's values, by repetition and then by metric, or why it failed.
pub(crate) struct Outcome<'a> {
    pub heat: &'a Heat<'a>,
    pub runs: Result<Vec<Vec<f64>>, String>,
}

impl<'a> Outcome<'a> {
    pub fn new(heat: &'a Heat<'a>) -> Self {
        Self { heat, runs: Ok(Vec::new()) }
    }

    fn cell(&self, metric: usize) -> Cell {
        let samples = self.runs.iter().flatten().map(|values| values[metric]).collect::<Vec<_>>();
        Cell {
            contender: self.heat.contender.name,
            summary: Summary::of(&samples),
            samples,
            error: self.runs.as_ref().err().cloned(),
            ratio: None,
        }
    }
}

/// One metric of one workload at one P count.
pub(crate) struct Row<'a> {
    pub workload: &'a Workload,
    pub procs: usize,
    pub metric: Metric,
    pub cells: Vec<Cell>,
    pub verdicts: Vec<Verdict>,
}

/// One contender's part of a row. It has a summary or an error.
pub(crate) struct Cell {
    pub contender: &'static str,
    pub samples: Vec<f64>,
    pub summary: Option<Summary>,
    pub error: Option<String>,
    /// How many times better wakep is.
    pub ratio: Option<f64>,
}

/// How wakep did against one target.
pub(crate) struct Verdict {
    /// The contender compared with, if it is in the row.
    pub peer: Option<&'static str>,
    /// The target in words.
    pub goal: String,
    pub wanted: f64,
    pub ratio: f64,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Met,
    /// The medians miss, but wakep's best run against the peer's worst would not.
    MissedWithinSpread,
    Missed,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::MissedWithinSpread => "missed, within the spread",
            Self::Missed => "missed",
        }
    }
}

pub(crate) fn rows<'a>(outcomes: &[Outcome<'a>]) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for race in outcomes.chunk_by(|a, b| a.heat.workload.name == b.heat.workload.name) {
        let one_proc = race.iter().find(|o| o.heat.procs == 1 && o.heat.contender.name == SUBJECT);
        for rivals in race.chunk_by(|a, b| a.heat.procs == b.heat.procs) {
            let Heat { workload, procs, baseline: false, .. } = *rivals[0].heat else { continue };
            for (index, &metric) in workload.metrics.iter().enumerate() {
                let cells = rivals.iter().map(|outcome| outcome.cell(index)).collect();
                let mut row = Row { workload, procs, metric, cells, verdicts: Vec::new() };
                row.compare(one_proc.and_then(|outcome| outcome.cell(index).summary));
                rows.push(row);
            }
        }
    }
    rows
}

impl Row<'_> {
    pub fn cell(&self, contender: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.contender == contender)
    }

    fn compare(&mut self, one_proc: Option<Summary>) {
        let Some(ours) = self.cell(SUBJECT).and_then(|cell| cell.summary) else { return };
        for cell in self.cells.iter_mut().filter(|cell| cell.contender != SUBJECT) {
            let ratio =
                |theirs: Summary| times_better(self.metric.better, ours.median, theirs.median);
            cell.ratio = cell.summary.map(ratio);
        }
        if self.procs == self.workload.procs.unwrap_or(TARGET_PROCS) {
            let targets = self.workload.targets.iter().filter(|t| t.metric == self.metric);
            self.verdicts = targets.filter_map(|t| self.judge(t, ours, one_proc)).collect();
        }
    }

    /// The peer that wakep leads by least.
    fn best_peer(&self, with_go: bool) -> Option<&Cell> {
        self.cells
            .iter()
            .filter(|cell| {
                !cell.contender.starts_with(SUBJECT) && (with_go || cell.contender != GO)
            })
            .filter_map(|cell| Some((cell.ratio?, cell)))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, cell)| cell)
    }

    /// `None` if the other side of the comparison did not run.
    fn judge(&self, target: &Target, ours: Summary, one_proc: Option<Summary>) -> Option<Verdict> {
        let wanted = target.ratio;
        let peer = |cell: &Cell, name: &str| {
            Some((Some(cell.contender), format!("{wanted}× {name}"), cell.summary?))
        };
        let limit = |value: f64| Some((None, format!("limit of {value}"), Summary::of(&[value])?));
        let (peer, goal, theirs) = match target.against {
            Against::Peer(name) => peer(self.cell(name)?, name),
            Against::BestPeer => peer(self.best_peer(true)?, "the best peer"),
            Against::BestRustPeer => peer(self.best_peer(false)?, "the best Rust peer"),
            Against::OneProc => Some((None, format!("{wanted}× one P"), one_proc?)),
            Against::Limit(value) => limit(value),
            Against::LimitPerProc { each, extra } => limit(each * self.procs as f64 + extra),
        }?;
        let better = self.metric.better;
        let ratio = times_better(better, ours.median, theirs.median);
        let at_best = match better {
            Better::Lower => times_better(better, ours.min, theirs.max),
            Better::Higher => times_better(better, ours.max, theirs.min),
        };
        let status = match (ratio >= wanted, at_best >= wanted) {
            (true, _) => Status::Met,
            (false, true) => Status::MissedWithinSpread,
            (false, false) => Status::Missed,
        };
        Some(Verdict { peer, goal, wanted, ratio, status })
    }
}
