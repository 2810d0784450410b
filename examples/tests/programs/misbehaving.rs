use crate::program::output_of;

#[test]
fn the_comparison_prints_both_latencies_for_both_offences() {
    let output = output_of(env!("CARGO_BIN_EXE_misbehaving"), &[]);
    let results =
        output.lines().filter(|line| line.contains(": Tokio ") && line.contains(", wakep "));
    assert_eq!(results.count(), 2, "{output}");
}
