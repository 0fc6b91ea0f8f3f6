//! Parses the items of a YAML List in batches that fit in memory.
//!
//! A batch ends before a line that looks like the start of an item. If that line is inside a quoted scalar or a flow
//! collection, the batch does not parse. The caller then deserializes the rest of the document, which also reports any error.

use std::io::{self, BufRead};

use serde_json::Value;

use super::limits::MAX_OBJECT_BYTES;
use super::yaml_events::{parse_items, parse_mapping};

const ITEMS_LINE: &[u8] = b"items:\n";

/// The lines of a List up to its first item.
pub(super) struct ListHeader<'a> {
    pub text: &'a [u8],
    /// Its `apiVersion` and `kind`.
    pub list_type: Option<(String, String)>,
    /// The indentation and the dash with which an item starts.
    item_marker: &'a [u8],
}

impl<'a> ListHeader<'a> {
    /// Returns the header of the document that starts with `prefix`, or `None` unless it has `items` in block style.
    pub fn parse(prefix: &'a [u8]) -> Option<Self> {
        let mut header_length = 0;
        let mut lines = prefix.split_inclusive(|byte| *byte == b'\n');
        lines.find(|line| {
            header_length += line.len();
            line.trim_ascii_end() == ITEMS_LINE.trim_ascii_end()
        })?;
        let first_item = lines.next()?;
        let item_marker = first_item.get(..first_item.iter().position(|byte| *byte != b' ')? + b"- ".len())?;
        let text = &prefix[..header_length];
        let members = parse_mapping(text)?;
        if !item_marker.ends_with(b"- ") || !members.get("items")?.is_null() {
            return None;
        }
        let get_string = |key: &str| Some(members.get(key)?.as_str()?.to_owned());
        Some(ListHeader { text, list_type: get_string("apiVersion").zip(get_string("kind")), item_marker })
    }
}

/// Consecutive items of a List.
pub(super) struct ItemBatch {
    /// Each item with its line number in a text whose first line is `items:`.
    pub items: Vec<(usize, Value)>,
    pub line_count: usize,
}

/// Reads the lines that follow a [`ListHeader`].
pub(super) struct BatchReader<'a, R> {
    reader: R,
    item_marker: &'a [u8],
    batch_bytes: usize,
    /// [`ITEMS_LINE`], followed by the lines that have been read and not parsed.
    buffer: Vec<u8>,
}

impl<'a, R: BufRead> BatchReader<'a, R> {
    pub fn new(reader: R, header: &ListHeader<'a>, batch_bytes: usize) -> Self {
        BatchReader { reader, item_marker: header.item_marker, batch_bytes, buffer: ITEMS_LINE.to_vec() }
    }

    /// Returns the next batch, or `None` if it is the last one, is too large or does not parse.
    pub fn read_batch(&mut self) -> io::Result<Option<ItemBatch>> {
        let batch_end = loop {
            let line_start = self.buffer.len();
            if line_start > MAX_OBJECT_BYTES || self.reader.read_until(b'\n', &mut self.buffer)? == 0 {
                return Ok(None);
            }
            if line_start - ITEMS_LINE.len() >= self.batch_bytes
                && self.buffer[line_start..].starts_with(self.item_marker)
            {
                break line_start;
            }
        };
        let Some(items) = parse_items(&self.buffer[..batch_end]) else { return Ok(None) };
        let line_count = count_line_breaks(&self.buffer[ITEMS_LINE.len()..batch_end]);
        self.buffer.drain(ITEMS_LINE.len()..batch_end);
        Ok(Some(ItemBatch { items, line_count }))
    }

    /// Returns a reader of all that follows the last batch.
    pub fn into_remainder(mut self) -> impl BufRead + use<R> {
        io::Read::chain(io::Cursor::new(self.buffer.split_off(ITEMS_LINE.len())), self.reader)
    }
}

/// Returns the number of line breaks in `text`. In YAML, a carriage return alone is one too.
pub(super) fn count_line_breaks(text: &[u8]) -> usize {
    let is_line_break = |index: &usize| text[*index] == b'\n' || text.get(index + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', text).filter(is_line_break).count()
}
