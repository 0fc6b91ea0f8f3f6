//! Parses the settings, and reports each error with its path.

use serde_json::{Map, Value};
use serde_path_to_error::Error;

use super::consistency;
use super::tables::{filter_built_in, filter_enabled};
use super::values::Settings;
use crate::definitions::ToolDefinition;
use crate::tools;
use crate::util::spelling::{MAX_QUOTED_CHARACTERS, format_unknown_name};
use crate::util::text::truncate_text;

/// The validation errors, each prefixed with its path. There is at least one for each invalid top-level key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidSettings(pub Vec<String>);

impl std::fmt::Display for InvalidSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("invalid settings:")?;
        for error in &self.0 {
            write!(formatter, "\n- {error}")?;
        }
        Ok(())
    }
}

impl std::error::Error for InvalidSettings {}

impl Settings<'static> {
    /// Parses and validates `json`. The parsed document is leaked, because the settings borrow their strings from it.
    pub fn parse(json: &[u8]) -> Result<Self, InvalidSettings> {
        let document = match serde_json::from_slice(json) {
            Ok(Value::Object(members)) if !members.is_empty() => Value::Object(members),
            Ok(Value::Object(_) | Value::Null) => return Ok(Settings::default()),
            Ok(_) => return Err(InvalidSettings(vec!["settings: expected a map".into()])),
            Err(error) => return Err(InvalidSettings(vec![format!("not JSON: {error}")])),
        };
        let document: &'static Value = Box::leak(Box::new(remove_nulls(document)));
        let tool_names = list_tool_names(document);
        match deserialize_and_validate(document, &tool_names) {
            Ok(settings) => Ok(settings.merge_tools()),
            Err(_) => Err(InvalidSettings(collect_errors_by_key(document, &tool_names))),
        }
    }

    /// Sets `tools` to the built-in tools merged with `owners`. An empty `title` defaults to the tool's name.
    fn merge_tools(self) -> Self {
        let mut tools = Vec::new();
        for tool in filter_built_in(tools::BUILT_IN_TOOLS, self.owners).chain(filter_enabled(self.owners)) {
            let title = if tool.title.is_empty() { tool.tool } else { tool.title };
            tools.push(ToolDefinition { title, ..*tool });
        }
        Settings { tools: tools.leak(), ..self }
    }
}

/// Returns the names of the built-in tools, and of those under `owners` in `document`.
fn list_tool_names(document: &Value) -> Vec<&str> {
    let mut names: Vec<&str> = tools::BUILT_IN_TOOLS.iter().map(|tool| tool.tool).collect();
    if let Some(owners) = document.get("owners").and_then(Value::as_array) {
        names.extend(owners.iter().filter_map(|owner| owner.get("tool")?.as_str()));
    }
    names
}

/// Returns the errors of each top-level key of `document`. The keys are deserialized separately, because serde stops at
/// the first error.
fn collect_errors_by_key(document: &Value, tool_names: &[&str]) -> Vec<String> {
    let mut errors = Vec::new();
    for (key, value) in document.as_object().into_iter().flatten() {
        let single_key_document = Value::Object(Map::from_iter([(key.clone(), value.clone())]));
        if let Err(key_errors) = deserialize_and_validate(Box::leak(Box::new(single_key_document)), tool_names) {
            errors.extend(key_errors);
        }
    }
    errors
}

/// Returns the settings in `document`, or their errors. `tool_names` are the tools to which an entry may refer.
fn deserialize_and_validate(document: &'static Value, tool_names: &[&str]) -> Result<Settings<'static>, Vec<String>> {
    let settings = serde_path_to_error::deserialize(document).map_err(|error| vec![format_serde_error(&error)])?;
    if let Some(path) = find_empty_string(document) {
        return Err(vec![[path.trim_start_matches('.'), ": expected text that is not empty"].concat()]);
    }
    let errors = consistency::collect_errors(&settings, tool_names);
    if errors.is_empty() { Ok(settings) } else { Err(errors) }
}

/// Recursively removes the object members whose value is null, so that a YAML key without a value counts as absent.
fn remove_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            let non_null = members.into_iter().filter(|(_, member)| !member.is_null());
            non_null.map(|(key, member)| (key, remove_nulls(member))).collect()
        }
        Value::Array(items) => items.into_iter().map(remove_nulls).collect(),
        scalar => scalar,
    }
}

/// Returns the path of the first empty string in `value`.
fn find_empty_string(value: &Value) -> Option<String> {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                if let Some(path) = find_empty_string(member) {
                    return Some(format!(".{key}{path}"));
                }
            }
            None
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if let Some(path) = find_empty_string(item) {
                    return Some(format!("[{index}]{path}"));
                }
            }
            None
        }
        Value::String(text) if text.is_empty() => Some(String::new()),
        _ => None,
    }
}

/// Formats `error` as `path: message`, with YAML terms instead of serde's Rust type names.
fn format_serde_error(error: &Error<serde_json::Error>) -> String {
    let path = truncate_text(&error.path().to_string(), 3 * MAX_QUOTED_CHARACTERS);
    let serde_message = error.inner().to_string();
    let (actual, expected) = serde_message.rsplit_once(", expected ").unwrap_or((&serde_message, ""));
    let name = actual.split_once('`').map_or("", |(_, name)| name.trim_end_matches('`'));
    let valid_names: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let category = actual.split([':', '`']).next().unwrap_or_default().trim_end();
    let message = match (category, expected) {
        ("missing field", _) => return format!("{path}.{name}: is required"),
        ("unknown field", _) if valid_names.contains(&"use") => {
            format_unknown_name("key", name, &valid_names) + "; a template that starts with { needs quotes"
        }
        ("unknown field", _) => format_unknown_name("key", name, &valid_names),
        ("unknown variant", _) => format_unknown_name("rule", name, &valid_names),
        // YAML parses an unquoted {a.b} as a map.
        ("invalid type", "a borrowed string") if actual.ends_with("map") => {
            "expected text; put it in quotes if it starts with {".into()
        }
        ("invalid type", "a borrowed string") => "expected text".into(),
        ("invalid type", "a boolean") => "expected true or false".into(),
        ("invalid type" | "invalid value", "u32") => "expected a non-negative integer".into(),
        ("invalid type", "a sequence") => "expected a list".into(),
        ("invalid type" | "invalid length", _) if expected.starts_with("struct") => "expected a map".into(),
        ("invalid type", _) => ["expected ", expected].concat(),
        _ => serde_message.clone(),
    };
    format!("{path}: {message}")
}
