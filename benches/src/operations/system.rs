//! Files, processes, name lookup and in-memory streams.

use std::path::PathBuf;

use rt::io::{AsyncReadExt, AsyncWriteExt};
use wakep_benches_harness::Suite;

use super::{R, rt};
use crate::operations::from_task;

const BLOCK: [u8; 4096] = [7; 4096];

pub fn enter(suite: &mut Suite) {
    let method = "A task creates a 4 KiB file with `fs::write`, and removes it.";
    from_task::<R, _>(suite, ("fs-write", 200, method), async |count| {
        let (_directory, path) = scratch();
        for _ in 0..count {
            rt::fs::write(&path, BLOCK).await.expect("a file can be written");
            rt::fs::remove_file(&path).await.expect("it is there");
        }
    });

    let method = "A task writes a `File` 4 KiB at a time.";
    from_task::<R, _>(suite, ("fs-append", 2_000, method), async |count| {
        let (_directory, path) = scratch();
        let mut file = rt::fs::File::create(&path).await.expect("a file can be made");
        for _ in 0..count {
            file.write_all(&BLOCK).await.expect("a file can be written");
        }
        file.flush().await.expect("a file can be written");
        assert_eq!(path.metadata().expect("it is there").len(), (count * BLOCK.len()) as u64);
    });

    let method = "A task asks for a directory's metadata.";
    from_task::<R, _>(suite, ("fs-metadata", 1_000, method), async |count| {
        for _ in 0..count {
            assert!(rt::fs::metadata(".").await.is_ok_and(|found| found.is_dir()));
        }
    });

    let method = "A task resolves `localhost`.";
    from_task::<R, _>(suite, ("lookup", 200, method), async |count| {
        for _ in 0..count {
            let mut found = rt::net::lookup_host("localhost:80").await.expect("a known name");
            assert!(found.any(|address| address.ip().is_loopback()));
        }
    });

    let method = "A task runs a shell's `echo` and collects its output.";
    from_task::<R, _>(suite, ("process", 20, method), async |count| {
        for _ in 0..count {
            let output = rt::process::Command::new("/bin/sh").args(["-c", "echo x"]).output().await;
            assert_eq!(output.expect("a shell starts").stdout, b"x\n");
        }
    });

    let method = "One task writes 4 KiB blocks to a `duplex` of 64 KiB, and another reads them.";
    from_task::<R, _>(suite, ("duplex", 20_000, method), async |count| {
        let (mut writer, mut reader) = rt::io::duplex(64 * 1024);
        rt::spawn(async move {
            for _ in 0..count {
                writer.write_all(&BLOCK).await.expect("the reader stays");
            }
        });
        let mut block = [0; BLOCK.len()];
        for _ in 0..count {
            reader.read_exact(&mut block).await.expect("the writer stays");
        }
        assert_eq!(block, BLOCK);
    });
}

/// A directory that is removed when dropped, and a path in it.
fn scratch() -> (tempfile::TempDir, PathBuf) {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let path = directory.path().join("file");
    (directory, path)
}
