//! Reading files that are in the page cache.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs, io, process};

use wakep_benches_harness::{Measured, Params, Suite, Workload};

use super::sampled::{self, Client};
use super::{GROUP, Io};

const BLOCK: usize = 4096;

/// The blocks in the file of `file-blocks`: 4 MiB.
const BLOCKS: usize = 1024;

pub(super) fn enter<R: Io>(suite: &mut Suite) {
    for (suffix, clients, who) in [("", 8, "8 tasks each read"), ("-one", 1, "One task reads")] {
        let workload = |name, method, count| {
            let workload =
                Workload::new(GROUP, format!("{name}{suffix}"), format!("{who} {method}"));
            sampled::metrics(workload.count(count).arg("clients", clients), 5.0)
        };
        let small = workload("file-small", "a cached 4 KiB file with `fs::read`.", 4_000 / clients);
        suite.add(small, R::NAME, |params| {
            with_file::<R, _, _>(params, 1, |path| async { Ok(Whole::<R>(path, PhantomData)) })
        });
        let blocks = workload("file-blocks", "a cached 4 MiB file, 4 KiB a call.", 8_192 / clients);
        suite
            .add(blocks, R::NAME, |params| with_file::<R, _, _>(params, BLOCKS, Blocks::<R>::open));
    }
}

/// Runs clients on a temporary file, in which each block is filled with its own number.
fn with_file<R: Io, C: Client, F: super::Operation<C> + 'static>(
    params: &Params,
    blocks: usize,
    client: fn(Arc<Path>) -> F,
) -> Measured {
    let path: Arc<Path> = env::temp_dir().join(format!("wakep-bench-{}", process::id())).into();
    let bytes = Vec::from_iter((0..blocks).flat_map(|block| [block as u8; BLOCK]));
    io::Write::write_all(&mut fs::File::create_new(&path).expect("a temporary file"), &bytes)
        .expect("room for a temporary file");
    let measured = sampled::run::<R, _, _>(params, || client(Arc::clone(&path)));
    fs::remove_file(path).expect("the temporary file is there");
    measured
}

struct Whole<R>(Arc<Path>, PhantomData<fn() -> R>);

impl<R: Io> Client for Whole<R> {
    async fn request(&mut self, _: usize) -> io::Result<()> {
        assert_eq!(R::read_file(&self.0).await?.len(), BLOCK);
        Ok(())
    }
}

struct Blocks<R: Io> {
    path: Arc<Path>,
    file: R::File,
    offset: usize,
    buffer: Vec<u8>,
}

impl<R: Io> Blocks<R> {
    async fn open(path: Arc<Path>) -> io::Result<Self> {
        Ok(Self { file: R::open(&path).await?, path, offset: 0, buffer: vec![0; BLOCK] })
    }
}

impl<R: Io> Client for Blocks<R> {
    async fn request(&mut self, _: usize) -> io::Result<()> {
        if self.offset == BLOCKS * BLOCK {
            (self.file, self.offset) = (R::open(&self.path).await?, 0);
        }
        let mut filled = 0;
        while filled < BLOCK {
            let count = R::file_read(&mut self.file, &mut self.buffer[filled..]).await?;
            assert_ne!(count, 0, "the file ended early");
            filled += count;
        }
        assert_eq!(self.buffer[BLOCK - 1], (self.offset / BLOCK) as u8);
        self.offset += BLOCK;
        Ok(())
    }
}
