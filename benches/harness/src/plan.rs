//! Turns the user's choices into a list of runs.

use crate::suite::{Code, Contender, Entry};
use crate::{Against, Need, SUBJECT, Suite, Workload};

/// The P count at which the targets are stated.
pub(crate) const TARGET_PROCS: usize = 2;

/// What the user asked for. An empty list of workloads or runtimes means the default.
pub(crate) struct Choice<'a> {
    pub workloads: &'a [String],
    pub runtimes: &'a [String],
    pub procs: &'a [usize],
}

/// One contender on one workload with one P count.
pub(crate) struct Heat<'a> {
    pub workload: &'a Workload,
    pub contender: &'a Contender,
    pub procs: usize,
    /// Run only as the base of a speed-up, not because it was chosen.
    pub baseline: bool,
}

pub(crate) struct Plan<'a> {
    pub heats: Vec<Heat<'a>>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(suite: &'a Suite, choice: &Choice, has: fn(Need) -> bool) -> Result<Self, String> {
        check_runtimes(suite, choice.runtimes)?;
        let mut plan = Self { heats: Vec::new(), notes: Vec::from_iter(not_built_note(suite)) };
        for entry in select(suite, choice.workloads)? {
            let name = &entry.workload.name;
            match entry.workload.needs.iter().find(|need| !has(**need)) {
                Some(Need::Linux) => plan.note(format!("Skipped {name}: it needs Linux.")),
                Some(Need::Program(program)) => {
                    plan.note(format!("Skipped {name}: `{program}` is not on the PATH."));
                }
                None => plan.add(entry, choice, has),
            }
        }
        if plan.heats.is_empty() {
            let why = "nothing to run: no chosen runtime can run a chosen workload (see --list)";
            return Err([why.to_owned(), plan.notes.join("\n")].join("\n").trim().to_owned());
        }
        Ok(plan)
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn add(&mut self, entry: &'a Entry, choice: &Choice, has: fn(Need) -> bool) {
        let workload = &entry.workload;
        let mut contenders: Vec<_> = entry.contenders.iter().filter(|c| choice.wants(c)).collect();
        if contenders.iter().any(|c| matches!(c.code, Code::Go)) && !has(Need::Program("go")) {
            contenders.retain(|c| !matches!(c.code, Code::Go));
            self.note("Skipped Go: `go` is not on the PATH.".to_owned());
        }
        let counts =
            if workload.procs.is_some() { workload.procs.as_slice() } else { choice.procs };
        for &procs in counts {
            let heat = |&contender| Heat { workload, contender, procs, baseline: false };
            self.heats.extend(contenders.iter().map(heat));
        }
        if workload.targets.iter().any(|target| target.against == Against::OneProc)
            && counts.contains(&TARGET_PROCS)
            && !counts.contains(&1)
            && let Some(contender) = contenders.iter().find(|c| c.name == SUBJECT)
        {
            self.heats.push(Heat { workload, contender, procs: 1, baseline: true });
        }
    }
}

impl Choice<'_> {
    fn wants(&self, contender: &Contender) -> bool {
        if !self.runtimes.is_empty() {
            return self.runtimes.iter().any(|name| name == contender.name);
        }
        // The headline set is quick: it builds no second Tokio and leaves out wakep's variants.
        let variant = contender.name != SUBJECT && contender.name.starts_with(SUBJECT);
        !(self.workloads.is_empty() && (variant || matches!(contender.code, Code::TokioEager)))
    }
}

pub(crate) fn not_built_note(suite: &Suite) -> Option<String> {
    let features = suite.not_built.join(", ");
    (!features.is_empty()).then(|| format!("Not built: {features} (use `--features all`)."))
}

/// The entries that any pattern matches, in the suite's order; with no pattern, the headline set.
pub(crate) fn select<'a>(suite: &'a Suite, patterns: &[String]) -> Result<Vec<&'a Entry>, String> {
    let workloads = || suite.entries.iter().map(|entry| &entry.workload);
    let matches = |pattern: &str, workload: &Workload| {
        let exact = |w: &Workload| w.name == pattern || w.group == pattern;
        let by_prefix = !pattern.is_empty() && !workloads().any(exact);
        pattern == "all" || exact(workload) || by_prefix && workload.name.starts_with(pattern)
    };
    for pattern in patterns {
        if suite.not_built.contains(&pattern.as_str()) {
            return Err(format!("{pattern} was not built: give cargo `--features {pattern}`"));
        }
        if !workloads().any(|workload| matches(pattern, workload)) {
            let groups = distinct(workloads().map(|workload| workload.group)).join(", ");
            let hint = not_built_note(suite).map(|note| format!(" {note}")).unwrap_or_default();
            return Err(format!(
                "no workload or group matches {pattern:?}. The groups are {groups}; \
                 `--list` shows the workloads.{hint}"
            ));
        }
    }
    let chosen = |entry: &&Entry| match patterns {
        [] => entry.workload.headline,
        _ => patterns.iter().any(|pattern| matches(pattern, &entry.workload)),
    };
    Ok(suite.entries.iter().filter(chosen).collect())
}

fn check_runtimes(suite: &Suite, runtimes: &[String]) -> Result<(), String> {
    let known = distinct(suite.entries.iter().flat_map(|e| &e.contenders).map(|c| c.name));
    match runtimes.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(format!("no runtime is called {name:?}. There are {}", known.join(", "))),
        None => Ok(()),
    }
}

/// `items` without repeats, in order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Measured, Metric};
    use wakep_testkit::limited;

    fn suite() -> Suite {
        let workload = |group, name| Workload::new(group, name, "").metric(Metric::TIME);
        let mut suite = Suite::default();
        for contender in ["tokio", "wakep"] {
            for workload in [
                workload("tasks", "spawn").go("spawn").headline(),
                workload("tasks", "spawn-many").procs(8),
                workload("tasks", "work").target(Against::OneProc, 1.8),
                workload("web", "serve").needs(Need::Program("wrk")),
            ] {
                suite.add(workload, contender, |_| Measured::default());
            }
        }
        suite.add_variant("wakep-variant", &["tasks"], 1.0);
        suite.feature("extra", false);
        suite
    }

    /// The heats as `workload/contender/procs`, and then the notes.
    fn plan(workloads: &str, runtimes: &str, has: fn(Need) -> bool) -> Result<[String; 2], String> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        let choice =
            Choice { workloads: &words(workloads), runtimes: &words(runtimes), procs: &[2] };
        limited(|| {
            let suite = suite();
            let plan = Plan::new(&suite, &choice, has)?;
            let name = |h: &Heat| format!("{}/{}/{}", h.workload.name, h.contender.name, h.procs);
            Ok([Vec::from_iter(plan.heats.iter().map(name)).join(" "), plan.notes.join(" ")])
        })
    }

    fn heats(workloads: &str, runtimes: &str) -> String {
        let [heats, _] = plan(workloads, runtimes, |_| true).unwrap();
        heats
    }

    #[test]
    fn no_choice_runs_the_headline_set_without_variants() {
        assert_eq!(heats("", ""), "spawn/wakep/2 spawn/tokio/2 spawn/go/2");
        assert!(heats("spawn", "").ends_with("spawn/wakep-variant/2"));
    }

    #[test]
    fn workloads_are_chosen_by_name_group_or_prefix() {
        assert_eq!(heats("spawn", "tokio"), "spawn/tokio/2");
        assert_eq!(heats("sp spawn", "tokio"), "spawn/tokio/2 spawn-many/tokio/8");
        assert_eq!(heats("web", "tokio"), "serve/tokio/2");
        assert_eq!(heats("all", "tokio").split(' ').count(), 4);
    }

    #[test]
    fn a_speed_up_target_adds_a_run_on_one_proc() {
        assert_eq!(heats("work", "wakep tokio"), "work/wakep/2 work/tokio/2 work/wakep/1");
    }

    #[test]
    fn what_is_missing_is_skipped_with_a_note() {
        let [heats, notes] = plan("spawn serve", "tokio go", |_| false).unwrap();
        assert_eq!(heats, "spawn/tokio/2");
        for expected in ["Skipped Go", "Skipped serve: `wrk`", "Not built: extra"] {
            assert!(notes.contains(expected), "{notes}");
        }
    }

    #[test]
    fn a_bad_choice_is_named_in_its_error() {
        let error = |workloads, runtimes| plan(workloads, runtimes, |_| true).unwrap_err();
        assert!(error("nope", "").contains("\"nope\". The groups are tasks, web"));
        assert!(error("extra", "").contains("--features extra"));
        assert!(error("", "tokyo").contains("\"tokyo\". There are wakep, tokio"));
        assert!(error("work", "go").starts_with("nothing to run"));
    }
}
