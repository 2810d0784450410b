use serde_json::{Value, json};
use wakep_testkit::limited;

use super::*;
use crate::plan::{Choice, Plan};
use crate::results::{self, Outcome};
use crate::{Against, Measured, Metric, Suite, Workload};

const AWKWARD_NAME: &str = "a|b <&>";

/// Renders a race in which wakep takes 10, Tokio 40, smol 19 and Go 15, and `broken` fails.
fn rendered(render: Render, procs: usize) -> String {
    let workload = Workload::new("group", AWKWARD_NAME, "")
        .go("any")
        .metric(Metric::TIME)
        .target("tokio", 3.0)
        .target("absent", 3.0)
        .target(Against::BestRustPeer, 2.0)
        .target(Against::BestPeer, 2.0)
        .target(Against::OneProc, 1.8)
        .target(Against::LimitPerProc { each: 2.0, extra: 1.0 }, 1.0)
        .metric(Metric::RATE)
        .target("tokio", 1.0);
    let mut suite = Suite::default();
    for contender in ["wakep", "tokio", "smol", "broken"] {
        suite.add(workload.clone(), contender, |_| Measured::default());
    }
    let choice = Choice { workloads: &["all".to_owned()], runtimes: &[], procs: &[procs] };
    let plan = Plan::new(&suite, &choice, |_| true).unwrap();
    let outcomes = Vec::from_iter(plan.heats.iter().map(|heat| {
        let around = |median: f64| Ok([1.0, -1.0, 0.0].map(|d| vec![median + d; 2]).to_vec());
        let runs = match heat.contender.name {
            "wakep" => around(20.0 / heat.procs as f64),
            "tokio" => around(40.0),
            "smol" => around(19.0),
            "go" => around(15.0),
            _ => Err("crashed".to_owned()),
        };
        Outcome { heat, runs }
    }));
    let environment = vec![("cpu", "R&D <1>".to_owned())];
    limited(|| render(&Report { rows: results::rows(&outcomes), environment, notes: &[] }))
}

fn json_results(procs: usize) -> Value {
    serde_json::from_str::<Value>(&rendered(json::render, procs)).unwrap()["results"].take()
}

#[test]
fn each_kind_of_target_is_judged_on_medians() {
    let results = json_results(2);
    let verdicts = |row: usize| {
        let targets = results[row]["targets"].as_array().unwrap();
        Value::from_iter(targets.iter().map(|t| json!([t["peer"], t["ratio"], t["status"]])))
    };
    let expected = json!([
        ["tokio", 4.0, "met"],
        ["smol", 1.9, "missed, within the spread"],
        ["go", 1.5, "missed"],
        [null, 2.0, "met"],
        [null, 0.5, "missed"],
    ]);
    assert_eq!(verdicts(0), expected);
    assert_eq!(verdicts(1), json!([["tokio", 0.25, "missed"]]));
}

#[test]
fn other_proc_counts_get_ratios_but_no_verdicts() {
    let row = &json_results(4)[0];
    assert_eq!(row["contenders"]["tokio"]["wakep_times_better"], 8.0);
    assert_eq!(row["targets"], json!([]));
}

#[test]
fn json_keeps_every_sample_and_failure() {
    let contenders = &json_results(2)[0]["contenders"];
    assert_eq!(contenders["wakep"]["samples"], json!([11.0, 9.0, 10.0]));
    assert_eq!(contenders["broken"], json!({ "error": "crashed" }));
}

#[test]
fn the_terminal_shows_each_ratio_beside_its_target_and_the_worst_miss_first() {
    let text = Vec::from_iter(rendered(terminal, 2).split_whitespace()).join(" ");
    assert!(text.contains("smol 19.0 ±5% 1.90× target 2× the best Rust peer: missed"), "{text}");
    assert!(text.contains("broken failed crashed"), "{text}");
    assert!(text.contains("Met 2 of 6 targets. a|b <&> rate 0.250×"), "{text}");
}

#[test]
fn markdown_rows_keep_their_columns_whatever_the_names() {
    let text = rendered(markdown::render, 2).replace("\\|", "");
    let widths = text.lines().filter(|l| l.starts_with('|')).map(|l| l.matches('|').count());
    assert_eq!(Vec::from_iter(widths), [10; 4]);
    assert!(text.contains("| 15.0 ±7%<br>1.50× |"), "{text}");
}

#[test]
fn the_chart_is_well_formed_with_bars_in_proportion() {
    let svg = rendered(chart::render, 2);
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(document.descendants().any(|node| node.text() == Some(AWKWARD_NAME)));
    let bars = document.descendants().filter(|n| n.has_tag_name("rect") && n.has_attribute("x"));
    let widths =
        Vec::from_iter(bars.map(|n| n.attribute("width").unwrap().parse::<f64>().unwrap()));
    assert_eq!(widths.len(), 4);
    assert!((widths[1] / widths[0] - 4.0).abs() < 0.02, "{widths:?}");
}

#[test]
fn numbers_keep_three_digits_and_group_thousands() {
    let texts = limited(|| [0.0, 0.9871, 1.234, 56.78, 999.0, 1000.0, 1_234_567.0].map(number));
    assert_eq!(texts, ["0", "0.987", "1.23", "56.8", "999", "1,000", "1,234,567"]);
}
