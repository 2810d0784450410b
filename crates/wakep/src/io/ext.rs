//! The helpers that Tokio's extension traits have and those of `futures` lack.

use std::io::{self, SeekFrom};

use futures_util::TryStreamExt;

use super::{
    AsyncBufRead, AsyncRead, AsyncReadExt, AsyncSeek, AsyncSeekExt, AsyncWrite, AsyncWriteExt,
    Lines,
};

macro_rules! numbers {
    ($($type:ident $order:literal $from:ident $to:ident: $read:ident $write:ident;)*) => {
        /// Reads numbers: big-endian, or little-endian with `_le`.
        ///
        /// # Errors
        ///
        /// `UnexpectedEof` if the stream ends within the number.
        ///
        /// # Cancel safety
        ///
        /// As with `read_exact`, a future that is dropped loses the bytes that it has read.
        pub trait ReadExt: AsyncRead + Unpin {$(
            #[doc = concat!("Reads ", $order, " `", stringify!($type), "`.")]
            fn $read(&mut self) -> impl Future<Output = io::Result<$type>> {
                async {
                    let mut bytes = [0; size_of::<$type>()];
                    self.read_exact(&mut bytes).await?;
                    Ok($type::$from(bytes))
                }
            }
        )*}

        /// Writes numbers, as [`ReadExt`] reads them, and ends the writing side.
        ///
        /// # Cancel safety
        ///
        /// As with `write_all`, a future that is dropped may have written part of its number.
        pub trait WriteExt: AsyncWrite + Unpin {
            /// Flushes, and ends the writing side. It is another name for `close`.
            fn shutdown(&mut self) -> impl Future<Output = io::Result<()>> {
                self.close()
            }
        $(
            #[doc = concat!("Writes ", $order, " `", stringify!($type), "`.")]
            fn $write(&mut self, n: $type) -> impl Future<Output = io::Result<()>> {
                async move { self.write_all(&n.$to()).await }
            }
        )*}
    };
}

/// Takes the single bytes, and then each wider type with its methods for both byte orders.
macro_rules! both_orders {
    (
        $($byte:ident $read_byte:ident $write_byte:ident),*;
        $($type:ident $read:ident $write:ident $read_le:ident $write_le:ident;)*
    ) => {
        numbers! {
            $($byte "one" from_be_bytes to_be_bytes: $read_byte $write_byte;)*
            $(
                $type "a big-endian" from_be_bytes to_be_bytes: $read $write;
                $type "a little-endian" from_le_bytes to_le_bytes: $read_le $write_le;
            )*
        }
    };
}

both_orders! {
    u8 read_u8 write_u8, i8 read_i8 write_i8;
    u16 read_u16 write_u16 read_u16_le write_u16_le;
    i16 read_i16 write_i16 read_i16_le write_i16_le;
    u32 read_u32 write_u32 read_u32_le write_u32_le;
    i32 read_i32 write_i32 read_i32_le write_i32_le;
    u64 read_u64 write_u64 read_u64_le write_u64_le;
    i64 read_i64 write_i64 read_i64_le write_i64_le;
    u128 read_u128 write_u128 read_u128_le write_u128_le;
    i128 read_i128 write_i128 read_i128_le write_i128_le;
    f32 read_f32 write_f32 read_f32_le write_f32_le;
    f64 read_f64 write_f64 read_f64_le write_f64_le;
}

impl<R: AsyncRead + Unpin + ?Sized> ReadExt for R {}
impl<W: AsyncWrite + Unpin + ?Sized> WriteExt for W {}

/// Goes back to the start.
pub trait SeekExt: AsyncSeek + Unpin {
    /// Seeks to the start, and returns that position: zero.
    fn rewind(&mut self) -> impl Future<Output = io::Result<u64>> {
        self.seek(SeekFrom::Start(0))
    }
}

impl<S: AsyncSeek + Unpin + ?Sized> SeekExt for S {}

/// Takes lines one at a time, without the `Stream` trait.
pub trait LinesExt {
    /// The next line without its ending, or `None` after the last.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses nothing: a partial line waits for the next call.
    fn next_line(&mut self) -> impl Future<Output = io::Result<Option<String>>>;
}

impl<R: AsyncBufRead + Unpin> LinesExt for Lines<R> {
    fn next_line(&mut self) -> impl Future<Output = io::Result<Option<String>>> {
        self.try_next()
    }
}
