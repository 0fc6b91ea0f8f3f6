//! Tracks a parser's line number, and the number of bytes that it has read of the current object.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use super::error::ParseError;
use super::limits::MAX_OBJECT_BYTES;

pub(super) struct Position {
    pub line: Cell<usize>,
    /// The number of bytes read since the last object was emitted.
    pub object_bytes: Cell<usize>,
}

impl Position {
    pub fn new() -> Self {
        Position { line: Cell::new(1), object_bytes: Cell::new(0) }
    }

    /// Converts `error` to one at the current line that does not quote the input. `expected` describes valid input.
    pub fn convert_error(&self, error: &serde_json::Error, expected: &str) -> ParseError {
        if self.object_bytes.get() > MAX_OBJECT_BYTES {
            return ParseError::too_large(self.line.get());
        }
        // Of serde_json's errors, only type errors quote the input.
        let message = if error.is_data() { format!("expected {expected}") } else { error.to_string() };
        ParseError::new(self.line.get(), message.split(" at line ").next().unwrap_or_default())
    }
}

/// A reader that updates `position`, and fails once an object exceeds [`MAX_OBJECT_BYTES`]. serde_json reads one byte
/// at a time, so `position` is the parser's exact position.
pub(super) struct CountingReader<'p, R> {
    pub inner: BufReader<R>,
    pub position: &'p Position,
}

impl<'p, R> CountingReader<'p, R> {
    pub fn new(inner: BufReader<R>, position: &'p Position) -> Self {
        CountingReader { inner, position }
    }
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Position { line, object_bytes } = self.position;
        if object_bytes.get() > MAX_OBJECT_BYTES {
            return Err(io::Error::other("too large"));
        }
        // This runs for each byte, and the compiler may not inline `fill_buf`.
        if self.inner.buffer().is_empty() {
            self.inner.fill_buf()?;
        }
        let Some(&byte) = self.inner.buffer().first() else { return Ok(0) };
        let Some(destination) = buffer.first_mut() else { return Ok(0) };
        self.inner.consume(1);
        *destination = byte;
        object_bytes.set(object_bytes.get() + 1);
        line.set(line.get() + usize::from(byte == b'\n'));
        Ok(1)
    }
}
