//! Runs a plan, interleaved, and shows its progress.

use std::time::{Duration, Instant};

use crate::measure::Settings;
use crate::plan::{Heat, Plan};
use crate::programs::Programs;
use crate::report::number;
use crate::results::Outcome;
use crate::{Params, child, work};

/// The fewest runs whose median survives one disturbed run.
const USUAL_REPETITIONS: usize = 3;

pub(crate) struct Race {
    pub settings: Settings,
    pub repetitions: Option<usize>,
    pub time_limit: Duration,
}

impl Race {
    fn repetitions(&self, heat: &Heat) -> usize {
        self.repetitions.unwrap_or(if heat.workload.long { 1 } else { USUAL_REPETITIONS })
    }

    /// Runs every heat once, then every heat again, so that a slow spell of the machine costs
    /// each at most one repetition. A heat that fails is not repeated.
    pub fn run<'a>(&self, plan: &'a Plan, programs: &Programs) -> Vec<Outcome<'a>> {
        let mut outcomes: Vec<_> = plan.heats.iter().map(Outcome::new).collect();
        let repetitions = || plan.heats.iter().map(|heat| self.repetitions(heat));
        let (total, start) = (repetitions().sum::<usize>(), Instant::now());
        let mut done = 0;
        for repetition in 0..repetitions().max().unwrap_or(0) {
            let same_race = |a: &Outcome, b: &Outcome| a.heat.workload.name == b.heat.workload.name;
            for rivals in outcomes.chunk_by_mut(same_race) {
                if repetition >= self.repetitions(rivals[0].heat) {
                    continue;
                }
                done += rivals.len();
                let (name, seconds) = (&rivals[0].heat.workload.name, start.elapsed().as_secs());
                eprint!("[{:>3}% {seconds:>3} s] {name}:", 100 * done / total);
                // Each repetition starts with a different contender.
                for turn in 0..rivals.len() {
                    self.run_once(&mut rivals[(turn + repetition) % rivals.len()], programs);
                }
                eprintln!();
            }
        }
        outcomes
    }

    fn run_once(&self, outcome: &mut Outcome, programs: &Programs) {
        let Ok(runs) = &mut outcome.runs else { return };
        let heat @ Heat { workload, contender, procs, .. } = outcome.heat;
        let params = Params::new(workload, contender.name, *procs, self.settings);
        let command = programs.command(heat, &params, self.settings);
        eprint!("  {}/{procs} ", contender.name);
        // With no window the run only checks results, and on a busy machine this wait is long.
        if !self.settings.window.is_zero() {
            work::wake_cores();
        }
        let measured = child::run(command, workload.load, &params, self.time_limit);
        match measured.and_then(|measured| measured.values(&workload.metrics)) {
            Ok(values) => {
                eprint!("{}", number(values[0]));
                runs.push(values);
            }
            Err(error) => {
                eprint!("{error}");
                outcome.runs = Err(error);
            }
        }
    }
}
