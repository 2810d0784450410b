//! A TCP echo server: `cargo run -p wakep-examples --bin echo [ADDRESS]`
//!
//! Try it with `nc 127.0.0.1 7000`.

use std::{env, io};

use wakep::net::{TcpListener, TcpStream};

#[wakep::main]
async fn main() -> io::Result<()> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:7000".into());
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        let (stream, peer) = wakep_examples::accept(&listener).await;
        wakep::spawn(async move {
            if let Err(error) = echo(stream).await {
                eprintln!("{peer}: {error}");
            }
        });
    }
}

async fn echo(stream: TcpStream) -> io::Result<u64> {
    stream.set_nodelay(true)?;
    let (reader, mut writer) = stream.split();
    wakep::io::copy(reader, &mut writer).await
}
