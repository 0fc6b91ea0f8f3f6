//! The options of the YAML deserializer.

use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

use super::limits::{MAX_NESTING_DEPTH, MAX_OBJECT_BYTES, MAX_VALUES};

/// Returns options that parse YAML as kubectl does. `is_small` is whether the document is below [`MAX_OBJECT_BYTES`].
///
/// The parser's budget applies to an entire document. A larger document, such as a List, therefore has no size budget,
/// and may not use aliases, which could expand without bound.
pub(super) fn build_parser_options(is_small: bool) -> Options {
    let limit_if_small = |limit: usize| if is_small { limit } else { usize::MAX };
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_reader_input_bytes: None,
            max_events: usize::MAX,
            max_nodes: limit_if_small(8 * MAX_VALUES),
            max_total_scalar_bytes: limit_if_small(2 * MAX_OBJECT_BYTES),
            max_aliases: if is_small { MAX_VALUES } else { 0 },
            max_depth: MAX_NESTING_DEPTH,
            flow_nesting_limit: 2 * MAX_NESTING_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_VALUES },
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        legacy_octal_numbers: true,
        strict_booleans: true,
        strict_indentation: false,
        emit_comments: false,
        with_snippet: false,
    }
}
