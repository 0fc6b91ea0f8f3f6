//! Streams JSON documents. The items of a List are emitted one at a time, so a dump is never entirely in memory.

use std::fmt;
use std::io::{BufReader, Read};

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::ParseError;
use super::fragment::{Fragment, ListVisitor, Sink, create_abort_error};
use super::limits::MAX_NESTING_DEPTH;
use super::position::{CountingReader, Position};
use super::template::ChartFile;

/// The number of leading bytes from which the format of a file is detected.
pub const LOOKAHEAD_BYTES: usize = 1 << 20;

/// Returns whether `prefix` is valid JSON, or valid JSON that is truncated.
pub fn is_valid_prefix(prefix: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_slice(prefix).into_iter::<IgnoredAny>();
    values.find_map(Result::err).is_none_or(|error| error.is_eof())
}

/// Passes each document or List item in `reader` to `sink`, and returns the number of documents.
pub(super) fn read_documents(reader: impl Read, sink: Sink<'_>) -> Result<usize, ParseError> {
    let position = Position::new();
    let mut parser = serde_json::Deserializer::from_reader(CountingReader::new(BufReader::new(reader), &position));
    let mut stream = JsonStream { sink, position: &position, error: None };
    let mut document_count = 0;
    while parser.end().is_err() {
        if let Err(error) = (&mut parser).deserialize_any(JsonDocumentVisitor(&mut stream)) {
            let expected = "a Kubernetes object or a List";
            return Err(stream.error.unwrap_or_else(|| position.convert_error(&error, expected)));
        }
        document_count += 1;
    }
    Ok(document_count)
}

/// The state that is shared by all documents of one JSON input.
struct JsonStream<'s, 'p> {
    sink: Sink<'s>,
    position: &'p Position,
    /// The error that aborted the parser, which cannot carry it.
    error: Option<ParseError>,
}

impl JsonStream<'_, '_> {
    /// Passes `json` to the sink, and returns whether that succeeded. On failure, sets `self.error`.
    fn emit_fragment(&mut self, json: &[u8], line: usize, list_type: Option<&(String, String)>) -> bool {
        self.position.object_bytes.set(0);
        let fragment = Fragment { json, line, chart_file: &ChartFile::default(), list_type, duplicate_keys: &[] };
        self.error =
            if exceeds_max_depth(json) { Some(ParseError::too_deep(line)) } else { (self.sink)(fragment).err() };
        self.error.is_none()
    }

    /// Returns a visitor that emits each item of a list whose `apiVersion` and `kind` are `list_type`.
    fn create_list_visitor(
        &mut self,
        list_type: Option<(String, String)>,
    ) -> ListVisitor<Box<RawValue>, impl FnMut(Box<RawValue>) -> bool> {
        ListVisitor::new(move |item: Box<RawValue>| {
            let first_line = self.position.line.get() - item.get().bytes().filter(|&byte| byte == b'\n').count();
            self.emit_fragment(item.get().as_bytes(), first_line, list_type.as_ref())
        })
    }
}

/// Returns the bytes of `json` that are outside string literals.
fn iter_structural_bytes(json: &[u8]) -> impl Iterator<Item = u8> {
    let mut in_string = false;
    let mut escaped = false;
    json.iter().copied().filter(move |byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ => return !in_string,
        }
        false
    })
}

/// Returns whether the arrays and objects in `json` are nested deeper than the limit.
fn exceeds_max_depth(json: &[u8]) -> bool {
    let mut depth = 0_usize;
    iter_structural_bytes(json).any(|byte| {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING_DEPTH
    })
}

/// Returns the approximate number of values in `json`, without parsing it.
pub(super) fn count_values(json: &[u8]) -> usize {
    iter_structural_bytes(json).filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
}

/// Emits one document, or each of its items if it is an array or a List.
struct JsonDocumentVisitor<'a, 's, 'p>(&'a mut JsonStream<'s, 'p>);

impl<'de> Visitor<'de> for JsonDocumentVisitor<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        self.0.create_list_visitor(None).visit_seq(items)
    }

    /// Treats any object with `items` as a List, as kubectl does, because kubectl prints `items` before `kind`.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let line = self.0.position.line.get();
        let mut members: Vec<(String, Box<RawValue>)> = Vec::new();
        let mut is_list = false;
        while let Some(key) = map.next_key::<String>()? {
            if key == "items" && !is_list {
                let get_string = |name: &str| {
                    serde_json::from_str::<String>(members.iter().find(|(key, _)| key == name)?.1.get()).ok()
                };
                let list_type = get_string("apiVersion").zip(get_string("kind"));
                map.next_value_seed(self.0.create_list_visitor(list_type))?;
                is_list = true;
            } else {
                members.push((key, map.next_value()?));
            }
        }
        if is_list {
            return Ok(());
        }
        let format_member = |(key, value): (String, Box<RawValue>)| format!("{}:{value}", Value::String(key));
        let json = format!("{{{}}}", members.into_iter().map(format_member).collect::<Vec<_>>().join(","));
        if !self.0.emit_fragment(json.as_bytes(), line, None) {
            return Err(create_abort_error());
        }
        Ok(())
    }
}
