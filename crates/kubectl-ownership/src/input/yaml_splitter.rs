//! Splits a YAML stream into documents, and detects what the parser does not: invalid bytes and Helm's comments.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::error::ParseError;
use super::limits::MAX_OBJECT_BYTES;

/// The state that the splitter shares with the YAML reader.
#[derive(Default)]
pub(super) struct SplitterState {
    /// The line number and path of each `# Source:` comment that has been read.
    pub source_comments: RefCell<VecDeque<(usize, String)>>,
    /// The error that aborted the parser, which itself reports only that reading failed.
    pub error: Cell<Option<ParseError>>,
}

/// A reader that reports end of file at the end of each YAML document.
pub(super) struct DocumentSplitter<'p, R> {
    reader: BufReader<R>,
    state: &'p SplitterState,
    line: Cursor<String>,
    line_number: usize,
    /// Whether `line` belongs to the next document.
    is_at_next_document: bool,
}

impl<'p, R: Read> DocumentSplitter<'p, R> {
    pub fn new(reader: R, state: &'p SplitterState) -> Self {
        DocumentSplitter {
            reader: BufReader::new(reader),
            state,
            line: Cursor::default(),
            line_number: 0,
            is_at_next_document: false,
        }
    }

    /// Advances to the first line of the next non-empty document, and returns its line number.
    pub fn next_document(&mut self) -> Result<Option<usize>, ParseError> {
        while std::mem::take(&mut self.is_at_next_document) || self.read_line()? {
            let line = self.line.get_ref();
            let content = strip_separator(line).unwrap_or(line).trim_start();
            if !content.is_empty() && !content.starts_with(['#', '%']) {
                return Ok(Some(self.line_number));
            }
        }
        Ok(None)
    }

    /// Reads the next line into `self.line`. Returns false at the end of the file.
    fn read_line(&mut self) -> Result<bool, ParseError> {
        self.line_number += 1;
        let build_error = |message: &str| ParseError::new(self.line_number, message);
        let mut bytes: Vec<u8> = std::mem::take(&mut self.line).into_inner().into_bytes();
        bytes.clear();
        let result = self.reader.by_ref().take(MAX_OBJECT_BYTES as u64 + 1).read_until(b'\n', &mut bytes);
        let byte_count = result.map_err(|error| build_error(&error.to_string()))?;
        if byte_count > MAX_OBJECT_BYTES {
            return Err(ParseError::too_large(self.line_number));
        }
        if memchr::memchr(0, &bytes).is_some() {
            return Err(build_error(
                "it contains a NUL byte; decompress the file if it is compressed, and save it as UTF-8",
            ));
        }
        let mut line = String::from_utf8(bytes).map_err(|_| build_error("the text is neither UTF-8 nor UTF-16"))?;
        // Concatenated files retain their byte order marks.
        line.drain(..line.len() - line.trim_start_matches('\u{feff}').len());
        if let Some(path) = line.strip_prefix("# Source: ") {
            self.state.source_comments.borrow_mut().push_back((self.line_number, path.trim_end().to_owned()));
        }
        self.line = Cursor::new(line);
        Ok(byte_count > 0)
    }
}

/// Returns the rest of `line` if it starts with the document separator `---` or `...`.
fn strip_separator(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("..."))?;
    rest.chars().next().is_none_or(char::is_whitespace).then_some(rest)
}

impl<R: Read> Read for DocumentSplitter<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_at_next_document && self.line.fill_buf()?.is_empty() {
            if let Err(error) = self.read_line() {
                self.state.error.set(Some(error));
                return Err(io::ErrorKind::InvalidData.into());
            }
            self.is_at_next_document = strip_separator(self.line.get_ref()).is_some();
        }
        if self.is_at_next_document { Ok(0) } else { self.line.read(buffer) }
    }
}
