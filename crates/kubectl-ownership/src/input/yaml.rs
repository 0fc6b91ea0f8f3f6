//! Streams YAML documents as JSON. The items of a List are emitted one at a time.

use std::fmt;
use std::io::{BufReader, Read};

use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;
use serde_saphyr::budget::BudgetBreach;

use super::duplicate_keys::KeyCheckedValue;
use super::error::ParseError;
use super::fragment::{Fragment, ListVisitor, Sink, create_abort_error};
use super::limits::MAX_OBJECT_BYTES;
use super::position::{CountingReader, Position};
use super::template::ChartFile;
use super::yaml_batches::{BatchReader, ItemBatch, ListHeader, count_line_breaks};
use super::yaml_events::parse_mapping;
use super::yaml_options::build_parser_options;
use super::yaml_splitter::{DocumentSplitter, SplitterState};

/// The sizes that determine how a document is parsed. The parser is much faster on text in memory than on a stream.
#[derive(Clone, Copy)]
pub struct BufferSizes {
    /// A smaller document is parsed in memory, and may use aliases.
    pub document_bytes: usize,
    /// The items of a List are parsed in memory, in batches of at least this size.
    pub batch_bytes: usize,
}

/// Passes each document or List item in `reader` to `sink`, and returns the number of non-empty documents.
pub(super) fn read_documents(reader: impl Read, sink: Sink<'_>) -> Result<usize, ParseError> {
    read_buffered_documents(reader, BufferSizes { document_bytes: MAX_OBJECT_BYTES, batch_bytes: 32 << 10 }, sink)
}

/// Implements [`read_documents`] for `sizes`.
pub fn read_buffered_documents(reader: impl Read, sizes: BufferSizes, sink: Sink<'_>) -> Result<usize, ParseError> {
    let state = SplitterState::default();
    let position = Position::new();
    let mut splitter = DocumentSplitter::new(reader, &state);
    let chart_file = ChartFile::default();
    let mut stream =
        YamlStream { state: &state, position: &position, sink, line: 1, skipped_line_count: 0, chart_file };
    let mut document_count = 0;
    let mut prefix: Vec<u8> = Vec::new();
    while let Some(line) = splitter.next_document()? {
        (stream.line, stream.skipped_line_count) = (line, 0);
        prefix.clear();
        let result = match splitter.by_ref().take(sizes.document_bytes as u64).read_to_end(&mut prefix) {
            // The splitter has stored the cause in `state.error`.
            Err(_) => Ok(false),
            Ok(_) => stream.read_document(&prefix, &mut splitter, sizes),
        };
        if let Some(error) = state.error.take() {
            return Err(error);
        }
        let has_content = result.map_err(|error| stream.convert_error(&error))?;
        document_count += usize::from(has_content);
    }
    Ok(document_count)
}

/// The state that is shared by all documents of one YAML input.
struct YamlStream<'p, 's> {
    state: &'p SplitterState,
    position: &'p Position,
    sink: Sink<'s>,
    /// The line at which the current document starts.
    line: usize,
    /// The number of lines of the current document that were parsed in earlier batches.
    skipped_line_count: usize,
    chart_file: ChartFile,
}

impl YamlStream<'_, '_> {
    /// Emits the document that consists of `prefix` and `rest`, and returns whether it has content.
    fn read_document(
        &mut self,
        prefix: &[u8],
        rest: impl Read,
        sizes: BufferSizes,
    ) -> Result<bool, serde_saphyr::Error> {
        let is_small = prefix.len() < sizes.document_bytes;
        let Some(header) = ListHeader::parse(prefix) else {
            if is_small
                && let Some(members) = parse_mapping(prefix)
                && !members.contains_key("items")
            {
                return Ok(self.emit_fragment(&KeyCheckedValue::from_value(members), self.line, None));
            }
            return self.deserialize_document(prefix.chain(rest), is_small);
        };
        let lines = BufReader::new(prefix[header.text.len()..].chain(rest));
        let mut batches = BatchReader::new(lines, &header, sizes.batch_bytes);
        // The line number of `items:`.
        let items_line = self.line + count_line_breaks(header.text) - 1;
        // After each early return, `state.error` has the cause.
        loop {
            let Ok(batch) = batches.read_batch() else { return Ok(false) };
            let Some(ItemBatch { items, line_count }) = batch else { break };
            for (line, item) in items {
                let line = items_line + self.skipped_line_count + line - 1;
                if !self.emit_fragment(&KeyCheckedValue::from_value(item), line, header.list_type.as_ref()) {
                    return Ok(false);
                }
            }
            self.skipped_line_count += line_count;
        }
        self.deserialize_document(header.text.chain(batches.into_remainder()), is_small)
    }

    /// Emits `document`, which may use any feature of YAML, and returns whether it has content.
    fn deserialize_document(&mut self, document: impl Read, is_small: bool) -> Result<bool, serde_saphyr::Error> {
        let document = CountingReader::new(BufReader::new(document), self.position);
        serde_saphyr::with_deserializer_from_reader_with_options(document, build_parser_options(is_small), |parser| {
            parser.deserialize_any(YamlDocumentVisitor(self))
        })
    }

    /// Converts `location`, which is relative to the current document without its skipped lines, to a line number in the file.
    fn get_line_number(&self, location: serde_saphyr::Location) -> usize {
        self.line + self.skipped_line_count + usize::try_from(location.line()).unwrap_or_default().saturating_sub(1)
    }

    /// Stores `error`, and returns a placeholder error that aborts the parser.
    fn abort_with<E: Error>(&self, error: ParseError) -> E {
        self.state.error.set(Some(error));
        create_abort_error()
    }

    /// Passes `value` to the sink, and returns whether that succeeded. On failure, sets `self.state.error`.
    fn emit_fragment(&mut self, item: &KeyCheckedValue, line: usize, list_type: Option<&(String, String)>) -> bool {
        let KeyCheckedValue { value, duplicate_keys } = item;
        self.position.object_bytes.set(0);
        let pop_preceding_comment =
            || self.state.source_comments.borrow_mut().pop_front_if(|(comment_line, _)| *comment_line < line);
        let is_crd = value["kind"] == "CustomResourceDefinition";
        self.chart_file.advance(std::iter::from_fn(pop_preceding_comment).map(|(_, path)| path), is_crd);
        let json = serde_json::to_vec(value).expect("a Value is serializable");
        if let Err(error) =
            (self.sink)(Fragment { json: &json, line, chart_file: &self.chart_file, list_type, duplicate_keys })
        {
            self.state.error.set(Some(error));
            return false;
        }
        true
    }

    /// Returns a visitor that emits each item of a list whose `apiVersion` and `kind` are `list_type`.
    fn create_list_visitor(
        &mut self,
        list_type: Option<(String, String)>,
    ) -> ListVisitor<Spanned<KeyCheckedValue>, impl FnMut(Spanned<KeyCheckedValue>) -> bool> {
        ListVisitor::new(move |item: Spanned<KeyCheckedValue>| {
            self.emit_fragment(&item.value, self.get_line_number(item.referenced), list_type.as_ref())
        })
    }

    /// Converts the parser's `error`, whose message quotes the input, to one that does not.
    fn convert_error(&self, error: &serde_saphyr::Error) -> ParseError {
        use serde_saphyr::Error::{AliasReplayLimitExceeded, ExternalMessage, SerdeInvalidType, Unexpected};
        let line = error.location().map_or(self.line, |location| self.get_line_number(location));
        match (error.original_error(), error.budget_breach()) {
            _ if self.position.object_bytes.get() > MAX_OBJECT_BYTES => ParseError::too_large(line),
            (_, Some(BudgetBreach::Depth { .. })) => ParseError::too_deep(line),
            (_, Some(BudgetBreach::Nodes { .. })) => ParseError::too_many_values(line),
            (_, Some(_)) | (AliasReplayLimitExceeded { .. }, _) => {
                ParseError::new(line, "aliases expand past their limit")
            }
            (ExternalMessage { msg, .. }, _) => ParseError::new(line, msg.split(['`', ':']).next().unwrap_or_default()),
            (Unexpected { .. }, _) => {
                ParseError::new(line, "a key is a map or a list; if this is a template, render it first")
            }
            (SerdeInvalidType { .. }, _) => ParseError::new(line, "expected a Kubernetes object or a List"),
            _ => ParseError::new(line, "this is not valid YAML"),
        }
    }
}

/// Emits one document, or each of its items if it is a sequence or a List. Its value is whether the document has
/// content.
struct YamlDocumentVisitor<'a, 'p, 's>(&'a mut YamlStream<'p, 's>);

impl<'de> Visitor<'de> for YamlDocumentVisitor<'_, '_, '_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_unit<E: Error>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<bool, A::Error> {
        self.0.create_list_visitor(None).visit_seq(items)?;
        Ok(true)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<bool, A::Error> {
        let YamlDocumentVisitor(stream) = self;
        let mut map = Map::new();
        let mut duplicate_keys: Vec<String> = Vec::new();
        let mut is_list = false;
        let is_list_kind = |kind: &Value| kind.as_str().is_some_and(|kind| kind.ends_with("List"));
        while let Some(key) = members.next_key::<String>()? {
            if key == "items" {
                let get_string = |key: &str| Some(map.get(key)?.as_str()?.to_owned());
                let list_type = get_string("apiVersion").zip(get_string("kind"));
                members.next_value_seed(stream.create_list_visitor(list_type))?;
                is_list = true;
                continue;
            }
            let Spanned { value: member, referenced, .. } = members.next_value::<Spanned<KeyCheckedValue>>()?;
            // The last duplicate key wins, as in kubectl. If two objects lack a separator, that would drop the first.
            // Concatenated Lists are allowed, because their items have already been emitted.
            if key == "kind"
                && map.get("kind").is_some_and(|earlier| !(is_list_kind(earlier) && is_list_kind(&member.value)))
            {
                let message = "the document has a second kind; separate objects with ---";
                return Err(stream.abort_with(ParseError::new(stream.get_line_number(referenced), message)));
            }
            member.insert_into(&mut map, key, &mut duplicate_keys);
        }
        // kubectl prints `kind` last, and a truncated dump would make the remaining objects appear absent.
        if is_list && map.contains_key("apiVersion") && !map.contains_key("kind") {
            return Err(
                stream.abort_with(ParseError::new(stream.line, "the List has no kind; the file may be truncated"))
            );
        }
        if !is_list && !stream.emit_fragment(&KeyCheckedValue { value: map.into(), duplicate_keys }, stream.line, None)
        {
            return Err(create_abort_error());
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns each fragment of `text` with its line and its List's kind, or the line of the error. With `document_bytes` 1, only the deserializer runs.
    fn list_fragments(text: &str, document_bytes: usize, batch_bytes: usize) -> Result<Vec<String>, usize> {
        let mut fragments = Vec::new();
        let mut sink = |Fragment { json, line, list_type, duplicate_keys, .. }: Fragment<'_>| {
            fragments.push(format!("{line} {} {list_type:?} {duplicate_keys:?}", str::from_utf8(json).unwrap()));
            Ok(())
        };
        let sizes = BufferSizes { document_bytes, batch_bytes };
        read_buffered_documents(text.as_bytes(), sizes, &mut sink).map_err(|error| error.line)?;
        Ok(fragments)
    }

    #[test]
    fn batches_have_the_result_of_the_whole_document() {
        let items = "- a: 1\n# comment\n\n- b: |+\n    - text\n\n- {c: [1,\n  d]}\n-\n  e: f\n";
        let indented: String = items.lines().map(|line| format!("  {line}\n")).collect();
        for (body, expected) in [
            (format!("{items}kind: List\n"), Ok(4)),
            (format!("{items}kind: List\n").replace('\n', "\r\n"), Ok(4)),
            (format!("- f: 1\r  g: 2\n{items}kind: List"), Ok(5)),
            (format!("{indented}kind: List\n"), Ok(4)),
            (format!("{items}- \"quoted\n- text\"\n{items}kind: List\n"), Ok(9)),
            (format!("{items}- {{a: 1, a: 2}}\n- !!map {{}}\n{items}kind: List\n"), Ok(10)),
            (format!("{items}other:\n- f\n- g\nkind: List\n"), Ok(4)),
            (format!("{items}kind: List\nitems:\n{items}kind: List\n"), Ok(8)),
            (format!("{items}kind: List\n---\nkind: PodList\napiVersion: v1\nitems:\n{items}"), Ok(8)),
            (format!("{items}- f: g: h\n{items}kind: List\n"), Err(13)),
            (format!("{items}- f\0\n{items}kind: List\n"), Err(13)),
            (items.to_owned(), Err(1)),
        ] {
            let text = format!("apiVersion: v1\nitems:\n{body}");
            let whole = list_fragments(&text, 1, 0);
            assert_eq!(whole.clone().map(|fragments| fragments.len()), expected, "{text}");
            for (document_bytes, batch_bytes) in [(50, 1), (50, 30), (50, usize::MAX), (MAX_OBJECT_BYTES, 1)] {
                assert_eq!(list_fragments(&text, document_bytes, batch_bytes), whole, "{batch_bytes}: {text}");
            }
        }
    }

    #[test]
    fn scalars_and_keys_have_the_values_that_the_deserializer_gives_them() {
        let scalars = "0 7 -7 +7 007 0755 089 0x1F 0o17 1_000 18446744073709551616 1.50 1e3 .5 .inf -.Inf .NaN nan inf 10Gi \
            1.2.3 1:30 2026-01-01 true True tRue FALSE yes off null Null nULL ~ '1' \"true\" << --flag -a /a . é $a [] {}";
        for scalar in scalars.split(' ').chain(["", "1 2", "1\n\n  2", "|\n  1", ">-\n  null"]) {
            for text in [format!("a: {scalar}\n"), format!("a:\n  {scalar}: 1\n"), format!("a: [{scalar}]\n")] {
                assert_eq!(list_fragments(&text, MAX_OBJECT_BYTES, 1), list_fragments(&text, 1, 1), "{text}");
            }
        }
    }

    #[test]
    fn alias_in_a_small_list_may_refer_to_an_earlier_item() {
        let fragments = list_fragments("items:\n- a: 1\n- b: &x 2\n- c: 3\n- d: *x\n", MAX_OBJECT_BYTES, 1).unwrap();
        assert_eq!(fragments[3], r#"5 {"d":2} None []"#);
    }
}
