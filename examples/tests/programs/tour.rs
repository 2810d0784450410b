use crate::program::output_of;

#[test]
fn the_tour_runs_to_its_end_beside_blocked_tasks() {
    let start = std::time::Instant::now();
    let output = output_of(env!("CARGO_BIN_EXE_tour"), &[]);
    assert!(output.starts_with("100000 tasks added up to 5000050000 in "), "{output}");
    let middle = "received ready\nreceived steady\nreceived go\nthe hare won\ngave up on the";
    assert!(output.contains(middle), "{output}");
    assert!(output.contains("blocked tasks took"), "{output}");
    assert!(start.elapsed().as_secs() < 50, "it waited for the tasks that block for a minute");
}
