//! A TCP proxy: `cargo run -p wakep-examples --bin proxy UPSTREAM [ADDRESS]`
//!
//! With the echo example running, give it `127.0.0.1:7000` and try `nc 127.0.0.1 7001`.

use std::{env, io, process};

use wakep::net::{TcpListener, TcpStream};

#[wakep::main]
async fn main() -> io::Result<()> {
    let Some(upstream) = env::args().nth(1) else {
        eprintln!("usage: proxy UPSTREAM [ADDRESS]");
        process::exit(2);
    };
    let address = env::args().nth(2).unwrap_or("127.0.0.1:7001".into());
    let listener = TcpListener::bind(address).await?;
    println!("forwarding to {upstream} from {}", listener.local_addr()?);
    loop {
        let (client, peer) = wakep_examples::accept(&listener).await;
        let upstream = upstream.clone();
        wakep::spawn(async move {
            if let Err(error) = proxy(client, &upstream).await {
                eprintln!("{peer} to {upstream}: {error}");
            }
        });
    }
}

async fn proxy(mut client: TcpStream, upstream: &str) -> io::Result<()> {
    let mut server = TcpStream::connect(upstream).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    // When one side stops sending, this passes that on and keeps the other direction going.
    wakep::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}
