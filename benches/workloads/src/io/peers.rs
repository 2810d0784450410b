//! The peers' I/O.

mod on_tokio {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    crate::io_with_tokio_names!(crate::peers::Tokio, tokio, tokio::net::UnixStream);
}

mod on_smol {
    use smol::io::{AsyncReadExt, AsyncWriteExt};

    crate::io_with_tokio_names!(crate::peers::Smol, smol, smol::net::unix::UnixStream);
}
