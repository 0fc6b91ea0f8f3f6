//! Builds values directly from the YAML parser's events, which takes half the time of deserializing them.
//!
//! It accepts only what kubectl and renderers print: no anchors, tags, merge keys or duplicate keys. For all else, and for
//! any error, a function here returns `None`, and the caller deserializes the text.

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{self, Event, Parser, StrInput};

use super::limits::{MAX_NESTING_DEPTH, MAX_VALUES};
use super::yaml_options::build_parser_options;

/// Returns the members of the mapping that is the only document in `text`.
pub(super) fn parse_mapping(text: &[u8]) -> Option<Map<String, Value>> {
    let mut reader = EventReader::start_mapping(text)?;
    let members = reader.read_members(1)?;
    reader.finish()?;
    Some(members)
}

/// Returns the line number and the value of each item in `text`, a mapping whose only member is a sequence of mappings.
pub(super) fn parse_items(text: &[u8]) -> Option<Vec<(usize, Value)>> {
    let mut reader = EventReader::start_mapping(text)?;
    let (Event::Scalar { .. }, Event::SequenceStart { .. }) = (reader.read_event()?, reader.read_event()?) else {
        return None;
    };
    let mut items: Vec<(usize, Value)> = Vec::new();
    loop {
        match reader.read_event()? {
            Event::MappingStart { .. } => items.push((reader.line, reader.read_members(3)?.into())),
            Event::SequenceEnd { .. } => break,
            _ => return None,
        }
    }
    let Event::MappingEnd { .. } = reader.read_event()? else { return None };
    reader.finish()?;
    Some(items)
}

struct EventReader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    /// The line at which the last event starts.
    line: usize,
    event_count: usize,
}

impl<'t> EventReader<'t> {
    /// Reads `text` up to the first key of its root mapping.
    fn start_mapping(text: &'t [u8]) -> Option<Self> {
        let options = granit_parser::options! { emit_comments: false, strict_indentation: false };
        let parser = Parser::new_from_str_with_options(str::from_utf8(text).ok()?, options);
        let mut reader = EventReader { parser, line: 1, event_count: 0 };
        match [reader.read_event()?, reader.read_event()?, reader.read_event()?] {
            [Event::StreamStart { .. }, Event::DocumentStart { .. }, Event::MappingStart { .. }] => Some(reader),
            _ => None,
        }
    }

    /// Reads the end of the text, after the root mapping.
    fn finish(mut self) -> Option<()> {
        let events = [self.read_event()?, self.read_event()?];
        matches!(events, [Event::DocumentEnd { .. }, Event::StreamEnd { .. }]).then_some(())
    }

    /// Returns the next event, or `None` if it has an anchor or a tag.
    fn read_event(&mut self) -> Option<Event<'t>> {
        let (event, span) = self.parser.next_event()?.ok()?;
        self.line = span.start.line();
        self.event_count += 1;
        match &event {
            _ if self.event_count > MAX_VALUES => None,
            Event::Scalar { anchor_id, tag, .. }
            | Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. }
                if *anchor_id != 0 || tag.is_some() =>
            {
                None
            }
            _ => Some(event),
        }
    }

    /// Reads the value that starts with `event`, inside `depth` collections.
    fn read_value(&mut self, event: Event<'t>, depth: usize) -> Option<Value> {
        match event {
            Event::Scalar { value, style, .. } if style.is_plain() => resolve_plain_scalar(&value),
            Event::Scalar { value, .. } => Some(value.into_owned().into()),
            _ if depth + 1 >= MAX_NESTING_DEPTH => None,
            Event::MappingStart { .. } => Some(self.read_members(depth + 1)?.into()),
            Event::SequenceStart { .. } => {
                let mut items: Vec<Value> = Vec::new();
                loop {
                    match self.read_event()? {
                        Event::SequenceEnd { .. } => return Some(Value::Array(items)),
                        event => items.push(self.read_value(event, depth + 1)?),
                    }
                }
            }
            _ => None,
        }
    }

    /// Reads the rest of a mapping whose values are inside `depth` collections.
    fn read_members(&mut self, depth: usize) -> Option<Map<String, Value>> {
        let mut members: Map<String, Value> = Map::new();
        loop {
            let key = match self.read_event()? {
                Event::MappingEnd { .. } => return Some(members),
                Event::Scalar { value, style, .. } if !style.is_plain() || !is_special_key(&value) => value,
                _ => return None,
            };
            let event = self.read_event()?;
            if members.insert(key.into_owned(), self.read_value(event, depth)?).is_some() {
                return None;
            }
        }
    }
}

/// Returns whether the plain scalar `key` is null or the merge key.
fn is_special_key(key: &str) -> bool {
    matches!(key, "" | "~" | "<<") || key.eq_ignore_ascii_case("null")
}

/// Returns the value of the unquoted `text`. The deserializer decides unless the type is obvious.
fn resolve_plain_scalar(text: &str) -> Option<Value> {
    let is_keyword = ["true", "false", "null"].iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    let starts_like_text = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/');
    if starts_like_text && !is_keyword || text.contains([' ', '\t', '\n']) {
        return Some(text.into());
    }
    let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
    match (text, text.parse::<u64>()) {
        ("true", _) => Some(true.into()),
        ("false", _) => Some(false.into()),
        (_, Ok(integer)) if is_decimal => Some(integer.into()),
        _ => {
            let document = ["key: ", text].concat();
            let mut mapping: Value = serde_saphyr::from_str_with_options(&document, build_parser_options(true)).ok()?;
            mapping.get_mut("key").map(Value::take)
        }
    }
}
