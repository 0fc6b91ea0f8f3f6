//! Reads the optional fields of a resource, with an empty value for one that is absent.

use serde_json::Value;

/// Returns the string `value`, or an empty string if it has another type.
pub fn get_text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the items of the array `value`, or none if it has another type.
pub fn get_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
