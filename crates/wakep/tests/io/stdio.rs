use std::io::Write;

use futures::poll;
use wakep::io::{self, AsyncReadExt, AsyncWriteExt};
use wakep_testkit::child_output;

use crate::run;

#[test]
fn cancelled_reads_of_stdin_lose_nothing_and_output_keeps_its_order() {
    let (input, mut feed) = std::io::pipe().unwrap();
    feed.write_all(b"one two").unwrap();
    drop(feed);
    let output = child_output(
        |command| _ = command.stdin(input),
        || {
            run(async {
                let mut text = vec![0; 3];
                if poll!(io::stdin().read_exact(&mut text)).is_pending() {
                    io::stdin().read_exact(&mut text).await.unwrap();
                }
                io::stdin().read_to_end(&mut text).await.unwrap();
                print!("<");
                io::stdout().write_all(&text).await.unwrap();
                println!(">");
                io::stderr().write_all(b"complaint").await.unwrap();
            });
        },
    );
    if let Some(output) = output {
        assert!(String::from_utf8_lossy(&output.stdout).contains("<one two>"), "{output:?}");
        assert_eq!(output.stderr, b"complaint");
    }
}

#[test]
fn main_returns_while_a_read_of_stdin_is_outstanding() {
    #[wakep::main]
    async fn main() {
        let wait = wakep::time::Duration::from_millis(50);
        wakep::time::timeout(wait, io::stdin().read(&mut [0])).await.unwrap_err();
    }
    let (input, _silent) = std::io::pipe().unwrap();
    if let Some(output) = child_output(|command| _ = command.stdin(input), main) {
        assert!(output.status.success(), "{output:?}");
    }
}
