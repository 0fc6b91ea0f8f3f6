//! Accessors and assertions for JSON and text. They panic on a value of an unexpected type.

use serde_json::Value;

/// Typed accessors for a JSON value.
pub trait JsonAccess {
    /// Returns the string, and panics for any other JSON type.
    fn expect_str(&self) -> &str;

    /// Returns the items of the array, and panics for any other JSON type.
    fn expect_items(&self) -> std::slice::Iter<'_, Value>;

    /// Returns the string at the JSON pointer `pointer`, or `""` if there is none.
    fn get_str(&self, pointer: &str) -> &str;

    /// Returns `Kind namespace/name`, or `Kind name` for a cluster-scoped object.
    fn format_object_id(&self) -> String {
        let namespaced_name = [self.get_str("/metadata/namespace"), self.get_str("/metadata/name")].join("/");
        format!("{} {}", self.get_str("/kind"), namespaced_name.trim_start_matches('/'))
    }
}

impl JsonAccess for Value {
    #[track_caller]
    fn expect_str(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("expected a string, found {self}"))
    }

    #[track_caller]
    fn expect_items(&self) -> std::slice::Iter<'_, Value> {
        self.as_array().unwrap_or_else(|| panic!("expected an array, found {self}")).iter()
    }

    fn get_str(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }
}

/// Chainable assertions on text.
pub trait TextAssertions: AsRef<str> {
    /// Asserts that the text contains `expected`.
    #[track_caller]
    fn assert_contains(&self, expected: &str) -> &Self {
        assert!(self.as_ref().contains(expected), "{expected:?} is not in:\n{}", self.as_ref());
        self
    }
}

impl TextAssertions for str {}

/// Returns each entry of `findings` in a JSON report of the plugin, as `action rule object`.
pub fn list_findings(report: &Value) -> Vec<String> {
    let format_finding = |finding: &Value| ["action", "rule", "object"].map(|key| finding[key].expect_str()).join(" ");
    report["findings"].expect_items().map(format_finding).collect()
}

/// Returns the irreplaceable objects that a JSON report of `check` lists as destroyed.
pub fn list_destroyed_objects(report: &Value) -> Vec<String> {
    report["irreplaceable"].expect_items().map(|loss| loss["object"].expect_str().into()).collect()
}

/// Returns the name of each gap in a JSON report of `check`.
pub fn list_gaps(report: &Value) -> Vec<String> {
    report["unjudged"]["gaps"].expect_items().map(|gap| gap["name"].expect_str().into()).collect()
}

/// Returns the content of the file at `path`, which is relative to the root of the checkout.
pub fn read_project_file(path: &str) -> String {
    std::fs::read_to_string(crate::get_repository_root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// Parses YAML as kubectl does, so an unquoted `off` is `false`.
pub fn parse_yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}
