//! wakep's files, UDP and Unix sockets.

use wakep::io::{AsyncReadExt, AsyncWriteExt};

wakep_benches_workloads::io_with_tokio_names!(crate::Wakep, wakep, wakep::net::UnixStream);
