//! Admission requests and lookup responses, with the JSON scanner that reads both.
//!
//! The input is a payload followed by the lookup responses, separated by zero bytes. An error starts with `!`. An input
//! that is no JSON object is also used as a hand-over annotation.
#![no_main]

use std::cell::RefCell;

use ownership_guard::{Json, OwnershipClaim, Settings};
use serde_json::Value;

fn convert_to_value(json: Json<'_>, max_depth: u8) -> Option<Value> {
    let remaining_depth = max_depth.checked_sub(1)?;
    if json.is_object() {
        json.entries().map(|(key, member)| Some((key, convert_to_value(member, remaining_depth)?))).collect()
    } else if json.is_array() {
        json.items().map(|item| convert_to_value(item, remaining_depth)).collect()
    } else if json.is_string() {
        json.as_str().map(Value::from)
    } else {
        serde_json::from_slice(json.as_bytes()).ok()
    }
}

/// The JSON scanner agrees with serde_json on every input that serde_json accepts.
fn check_scanner(text: &[u8]) {
    let actual = Json::parse(text).and_then(|json| convert_to_value(json, 130));
    // serde_json reserves keys with this prefix.
    if let Ok(expected) = serde_json::from_slice::<Value>(text)
        && !String::from_utf8_lossy(text).contains("$serde_json")
    {
        assert_eq!(actual, Some(expected));
    }
}

/// The response is well-formed for any lookup responses. This covers the parsers of inventories, release Secret labels,
/// sizes, the timestamps of objects and backups, ClusterRoles and host errors.
fn check_lookups(input: &[u8]) {
    let pieces = RefCell::new(input.split(|byte| *byte == 0));
    let next = || pieces.borrow_mut().next().unwrap_or(b"!");
    ownership_guard_fuzz::evaluate_with_host(next(), &|_, _| match next() {
        [b'!', error @ ..] => Err(String::from_utf8_lossy(error).into_owned()),
        response => Ok(response.to_vec()),
    });

    // The next piece of the input is used as a label selector and as an owner id.
    let text = String::from_utf8_lossy(next());
    ownership_guard::selector::matches_selector(&text, |key| (key == "owner").then_some("helm".into()));
    if let Some(claim) = OwnershipClaim::from_owner_id(&text, &Settings::default()) {
        assert!(!claim.format_title().contains(char::is_control), "{claim:?}");
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if !input.starts_with(b"{")
        && let Ok(text) = str::from_utf8(input)
    {
        ownership_guard_fuzz::hand_over::check_annotation(text);
    }
    if input.contains(&0) {
        check_lookups(input);
    } else {
        check_scanner(input);
        ownership_guard_fuzz::evaluate_payload(input);
    }
});
