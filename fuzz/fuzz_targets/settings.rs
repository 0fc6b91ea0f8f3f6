//! Settings, and the paths, templates and conditions in them.
#![no_main]

use ownership_guard::condition::{parse_alternatives, parse_template};
use ownership_guard_fuzz::{build_thing, evaluate_update};
use serde_json::{Value, json};

/// Any settings get a well-formed validation response, and valid settings can evaluate a request.
fn check_settings(text: &[u8]) {
    let response: Value = serde_json::from_slice(&ownership_guard::wapc::validate_settings(text)).unwrap();
    assert_eq!(response["valid"] == true, response["message"].is_null());
    if let (true, Ok(settings)) = (response["valid"] == true, serde_json::from_slice(text)) {
        assert_ne!(
            evaluate_update(&settings, build_thing)["audit_annotations"]["unchecked"],
            "the settings are invalid"
        );
    }
}

/// No text used as a path, a template or a condition causes the denial of an update that changes nothing.
fn check_expression(text: &str) {
    let kind = "Thing.example.com";
    let part = |value: &str, only_if: &str| json!([{"part": "name", "value": value, "onlyIf": only_if}]);
    for settings in [
        json!({"frozenFields": [{"kind": kind, "paths": [text]}]}),
        json!({"releaseKinds": [{"kind": kind, "parts": part(text, "spec")}]}),
        json!({"releaseKinds": [{"kind": kind, "parts": part("{spec.x}", text)}]}),
        json!({"releaseKinds": [{"kind": kind, "entries": {"path": text}, "parts": part("{entry.x}", "spec")}]}),
    ] {
        evaluate_update(&settings, build_thing);
        assert_eq!(evaluate_update(&settings, |_| build_thing("same"))["accepted"], true);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_settings(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        parse_alternatives(text);
        parse_template(text);
        check_expression(text);
    }
});
