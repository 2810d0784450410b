//! An axum service that finishes its requests on Ctrl-C:
//! `cargo run -p wakep-examples --features axum --bin axum-service [ADDRESS]`
//!
//! Run `curl http://127.0.0.1:3000/sleep/5000` and press Ctrl-C in the server's terminal.

use std::time::Duration;
use std::{env, io};

use axum::Router;
use axum::extract::Path;
use axum::routing::get;
use wakep::net::TcpListener;

async fn sleep(Path(milliseconds): Path<u16>) -> String {
    println!("sleeping for {milliseconds} ms");
    wakep::time::sleep(Duration::from_millis(milliseconds.into())).await;
    format!("slept for {milliseconds} ms\n")
}

async fn ctrl_c() {
    wakep::signal::ctrl_c().await.expect("Ctrl-C can be caught");
    println!("finishing the requests in progress");
}

#[wakep::main]
async fn main() -> io::Result<()> {
    let app = Router::new()
        .route("/", get(async || "Hello, world!\n"))
        .route("/sleep/{milliseconds}", get(sleep));

    let address = env::args().nth(1).unwrap_or("127.0.0.1:3000".into());
    let listener = TcpListener::bind(address).await?;
    println!("listening on http://{}", listener.local_addr()?);
    wakep::hyper::serve(listener, app).with_graceful_shutdown(ctrl_c()).await?;
    println!("stopped");
    Ok(())
}
