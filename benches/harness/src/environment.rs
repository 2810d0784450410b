//! The versions and hardware behind a set of figures, and what this machine has installed.

use std::process::Command;
use std::{env, fs, thread};

use crate::measure::Settings;
use crate::plan::{Plan, distinct};
use crate::programs::benches_dir;
use crate::{GO, Need, sys};

/// Crates that matter to the figures but that no contender is named after.
const SUPPORTING_CRATES: [&str; 3] = ["async-executor", "async-io", "hyper"];

pub(crate) fn has(need: Need) -> bool {
    match need {
        Need::Linux => cfg!(target_os = "linux"),
        Need::Program(name) => env::var_os("PATH")
            .is_some_and(|path| env::split_paths(&path).any(|dir| dir.join(name).is_file())),
    }
}

/// Labelled facts; those that the system does not tell are left out.
pub(crate) fn describe(plan: &Plan, settings: Settings) -> Vec<(&'static str, String)> {
    let contenders = distinct(plan.heats.iter().map(|heat| heat.contender.name));
    let cpu = sys::proc_field("/proc/cpuinfo", "model name")
        .or_else(|| output_of("sysctl", &["-n", "machdep.cpu.brand_string"]));
    let memory = sys::proc_field("/proc/meminfo", "MemTotal")
        .and_then(|text| text.trim_end_matches(" kB").parse::<f64>().ok())
        .map(|kib| format!("{:.0} GiB", kib / f64::from(1 << 20)));
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    let Settings { size, window, .. } = settings;
    let facts = [
        ("date", output_of("date", &["-u", "+%Y-%m-%d"])),
        ("cpu", cpu),
        ("cores", thread::available_parallelism().ok().map(|cores| cores.to_string())),
        ("memory", memory),
        ("system", output_of("uname", &["-srm"])),
        ("rust", Some(format!("{}, {profile} build", env!("RUSTC_VERSION")))),
        ("go", contenders.contains(&GO).then(|| output_of("go", &["env", "GOVERSION"])).flatten()),
        ("crates", crate_versions(&contenders)),
        ("commit", output_of("git", &["describe", "--always", "--dirty"])),
        ("settings", Some(format!("size {size}, window {window:?}, system allocator"))),
    ];
    facts.into_iter().filter_map(|(label, fact)| Some((label, fact?))).collect()
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).current_dir(benches_dir()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn crate_versions(contenders: &[&str]) -> Option<String> {
    let lock = fs::read_to_string(benches_dir().join("../Cargo.lock")).ok()?;
    let version = |name: &&str| {
        let (_, rest) = lock.split_once(&format!("name = \"{name}\"\nversion = \""))?;
        Some(format!("{name} {}", rest.split_once('"')?.0))
    };
    Some(Vec::from_iter(contenders.iter().chain(&SUPPORTING_CRATES).filter_map(version)).join(", "))
}
