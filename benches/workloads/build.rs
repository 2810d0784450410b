//! Declares the flag with which the harness builds `tokio-eager`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(wakep_tokio_eager)");
    println!("cargo::rerun-if-changed=build.rs");
}
