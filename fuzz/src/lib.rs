//! Helpers that the fuzz targets share.

pub mod hand_over;

use ownership_guard::wapc::HostCall;
use serde_json::{Value, json};
use testkit::cases;
use testkit::cases::FakeCluster;

/// Returns the policy's response to `payload` when no lookup is granted.
pub fn evaluate_payload(payload: &[u8]) -> Value {
    let cluster = FakeCluster::without_grants();
    evaluate_with_host(payload, &|operation, query| cluster.handle_host_call(operation, query))
}

/// Returns the policy's response to `payload` with lookups served by `host`, and asserts the invariants of a response.
pub fn evaluate_with_host(payload: &[u8], host: HostCall<'_>) -> Value {
    let text = ownership_guard::wapc::validate(payload, host, cases::get_system_time());
    // A repaired object may contain input that only the host's parser would reject, such as a number out of range.
    let Ok(response) = serde_json::from_slice::<Value>(&text) else {
        assert!(text.starts_with(br#"{"accepted":true,"mutated_object""#));
        return json!({"accepted": true});
    };
    assert_eq!(response["accepted"] == true, response["code"].is_null());
    let warnings = response["warnings"].as_array().into_iter().flatten();
    for text in warnings.chain([&response["message"]]).filter_map(Value::as_str) {
        assert!(!text.contains("is immutable") && !text.contains("immutable field"), "{text}");
        assert!(text.chars().all(|character| character == '\n' || !character.is_control()), "{text:?}");
    }
    response
}

/// Evaluates an update of a `Thing.example.com` from `build_object("old")` to `build_object("new")`.
pub fn evaluate_update(settings: &Value, build_object: impl Fn(&str) -> Value) -> Value {
    let request = json!({
        "operation": "UPDATE", "kind": {"group": "example.com", "kind": "Thing"}, "namespace": "shop", "name": "web",
        "userInfo": {"username": "deployer"}, "oldObject": build_object("old"), "object": build_object("new"),
    });
    evaluate_payload(&cases::build_validate_payload(&request, settings))
}

/// Returns an object that contains `value` behind every kind of path segment.
pub fn build_thing(value: &str) -> Value {
    let list = json!([{"name": "a", "v": 1, "x": value}, {"name": "b", "v": 2, "x": [value]}]);
    json!({"metadata": {"labels": {"a.b/c": value}}, "spec": {"x": value, "list": list}, "status": {"ok": true}})
}

/// Writes `bytes` to a temporary file and returns its path. The next call overwrites the file.
pub fn write_temporary_file(bytes: &[u8]) -> std::path::PathBuf {
    let path = std::env::temp_dir().join(format!("ownership-guard-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    path
}
