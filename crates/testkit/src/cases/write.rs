//! Builds a case from the objects of a write request, evaluates it with the native library, and reads the response.

use std::cell::{Cell, RefCell};

use ownership_guard::rules::Rule;
use serde_json::{Value, json};

use crate::cases::{Case, HostError, Query};
use crate::objects::*;

fn build_case(operation: &str, old: Value, new: Value) -> Case {
    let subject = if new.is_null() { &old } else { &new };
    let group = subject["apiVersion"].expect_str().split_once('/').unwrap_or_default().0;
    let request = json!({
        "uid": "request", "operation": operation, "kind": {"group": group, "kind": subject["kind"]},
        "name": subject["metadata"]["name"], "namespace": subject["metadata"]["namespace"],
        "userInfo": {"username": "deployer", "groups": ["team"]}, "oldObject": old, "object": new,
    });
    Case {
        name: format!("{operation} {}", subject.format_object_id()),
        request,
        settings: json!({}),
        ..Case::default()
    }
}

/// Builds a case that creates `new`.
pub fn build_create(new: Value) -> Case {
    build_case("CREATE", Value::Null, new)
}

/// Builds a case that updates `old` to `new`.
pub fn build_update(old: Value, new: Value) -> Case {
    build_case("UPDATE", old, new)
}

/// Builds a case that deletes `old`.
pub fn build_delete(old: Value) -> Case {
    build_case("DELETE", old, Value::Null)
}

/// Builds the request that Kubewarden's audit scanner sends for the object `stored`.
pub fn build_audit_scan(stored: Value) -> Case {
    let uid = stored["metadata"]["uid"].clone();
    build_create(stored).with_request(json!({"uid": uid, "userInfo": null}))
}

impl Case {
    /// Merges `patch` into the admission request.
    pub fn with_request(self, patch: Value) -> Self {
        Case { request: self.request.with_patch(patch), ..self }
    }

    /// Sets the request's `userInfo.username`.
    pub fn with_user(self, username: &str) -> Self {
        self.with_request(json!({"userInfo": {"username": username}}))
    }

    /// Sets the request's `options.fieldManager`.
    pub fn with_field_manager(self, field_manager: &str) -> Self {
        self.with_request(json!({"options": {"fieldManager": field_manager}}))
    }

    /// Merges `patch` into the settings, and asserts that the result is valid.
    pub fn with_settings(self, patch: Value) -> Self {
        let settings = self.settings.with_patch(patch);
        assert_eq!(list_settings_errors(&settings), Vec::<String>::new());
        Case { settings, ..self }
    }

    /// Sets the objects that lookups can find.
    pub fn with_cluster(self, objects: impl IntoIterator<Item = Value>) -> Self {
        Case { objects: Some(objects.into_iter().collect()), ..self }
    }

    /// Grants only the kinds that the default installation grants.
    pub fn with_default_grants(self) -> Self {
        Case { has_default_grants: true, ..self }
    }

    /// Sets the hand-over annotation of the old object to `value`, as the command in a denial does.
    pub fn with_hand_over(self, value: &str) -> Self {
        self.with_request(json!({"oldObject": json!({}).with_annotation(HAND_OVER, value)}))
    }

    /// Evaluates the case.
    pub fn evaluate(&self) -> CaseResult {
        self.evaluate_with_interceptor(|_| None)
    }

    /// Evaluates the case. If `intercept` returns a result for a lookup, that replaces the cluster's.
    pub fn evaluate_with_interceptor(&self, intercept: impl Fn(&Query) -> Option<Result<Value, String>>) -> CaseResult {
        self.evaluate_payload(&self.build_payload(), intercept)
    }

    /// Evaluates `payload` instead of the case's own, with the case's cluster and time.
    pub fn evaluate_payload(
        &self,
        payload: &[u8],
        intercept: impl Fn(&Query) -> Option<Result<Value, String>>,
    ) -> CaseResult {
        let cluster = self.build_cluster();
        let lookups = RefCell::new(Vec::new());
        let response_bytes = Cell::new(0);
        let host = |operation: &str, payload: &[u8]| {
            let query = Query::parse(operation, payload).unwrap();
            let intercepted = intercept(&query);
            lookups.borrow_mut().push(query);
            let result = match intercepted {
                Some(result) => result.map(|value| value.to_string().into_bytes()),
                None => cluster.handle_host_call(operation, payload),
            };
            response_bytes.update(|count| count + result.as_ref().map_or(0, Vec::len));
            result
        };
        let response = ownership_guard::wapc::validate(payload, &host, self.get_unix_time());
        let mut response: Value = serde_json::from_slice(&response).unwrap();
        response.as_object_mut().unwrap().retain(|_, member| !member.is_null());
        CaseResult { response, lookups: lookups.into_inner(), lookup_byte_count: response_bytes.get() }
    }

    /// Evaluates the case, and passes the lookups of `kind` to `intercept`, such as [`fail_lookup`].
    pub fn evaluate_with_kind_interceptor(
        &self,
        kind: &str,
        intercept: fn(&Query) -> Option<Result<Value, String>>,
    ) -> CaseResult {
        self.evaluate_with_interceptor(|query| if query.kind() == kind { intercept(query) } else { None })
    }

    /// Evaluates the case, and describes how the response differs from `expect`. Returns `None` if it matches.
    pub fn find_mismatch(&self) -> Option<String> {
        let response = self.evaluate().response.to_string();
        let mismatch = self.expect.check_response(response.as_bytes()).err()?;
        Some(format!("{}: {mismatch}", self.name))
    }

    /// Evaluates the case, and returns `accept`, or `deny` or `warn` followed by the ids of the reported rules.
    #[must_use]
    pub fn get_verdict(&self) -> String {
        self.evaluate().get_verdict()
    }

    /// Evaluates the case, and asserts that [`Case::get_verdict`] equals `verdict`.
    #[track_caller]
    pub fn assert_verdict(&self, verdict: &str) {
        self.evaluate().assert_verdict(verdict);
    }
}

/// Fails a lookup with Kubewarden's error for a kind that is not granted.
pub fn deny_lookup(query: &Query) -> Option<Result<Value, String>> {
    Some(Err(query.format_error(&HostError::NotGranted)))
}

/// Fails a lookup with a connection error.
pub fn fail_lookup(_: &Query) -> Option<Result<Value, String>> {
    Some(Err("Callback evaluation failure: connection reset".into()))
}

/// The policy's response to a case, and the lookups that it made, in order.
pub struct CaseResult {
    pub response: Value,
    pub lookups: Vec<Query>,
    /// The total size of the host's responses to the lookups.
    pub lookup_byte_count: usize,
}

impl CaseResult {
    /// Returns whether the policy denied the request.
    pub fn is_denied(&self) -> bool {
        self.response["accepted"] == false
    }

    /// Returns the denial message without trailing whitespace, or `""` if there is none.
    pub fn message(&self) -> &str {
        self.response["message"].as_str().unwrap_or_default().trim_end()
    }

    /// Returns the response's warnings.
    pub fn warnings(&self) -> Vec<&str> {
        self.response["warnings"].as_array().into_iter().flatten().map(|warning| warning.expect_str()).collect()
    }

    /// Returns the audit annotation `key`, or `""` if there is none.
    pub fn get_audit_annotation(&self, key: &str) -> &str {
        self.response["audit_annotations"][key].as_str().unwrap_or_default()
    }

    /// Returns `accept`, or `deny` or `warn` followed by the ids of the reported rules.
    pub fn get_verdict(&self) -> String {
        let text = if self.is_denied() { self.message().to_owned() } else { self.warnings().concat() };
        let tags = text.split('[').filter_map(|rest| Some(rest.split_once(']')?.0));
        let mut rules: Vec<&str> = tags.filter(|tag| Rule::all().any(|rule| rule.id() == *tag)).collect();
        rules.dedup();
        if self.is_denied() {
            format!("deny {}", rules.join(" "))
        } else if rules.is_empty() {
            "accept".into()
        } else {
            format!("warn {}", rules.join(" "))
        }
    }

    /// Asserts that [`CaseResult::get_verdict`] equals `verdict`.
    #[track_caller]
    pub fn assert_verdict(&self, verdict: &str) {
        assert_eq!(self.get_verdict(), verdict, "{}", self.response);
    }

    /// Returns the annotation value of each hand-over command in the message, with shell quoting removed.
    pub fn list_hand_over_values(&self) -> Vec<String> {
        let mut values = Vec::new();
        for line in self.message().lines() {
            if let Some((_, quoted)) = line.split_once(" ownership-guard/hand-over=") {
                let segments: Vec<String> = quoted.split(r"\'").map(|segment| segment.replace('\'', "")).collect();
                values.push(segments.join("'"));
            }
        }
        values
    }
}

/// Returns the errors that `validate_settings` reports for `settings`.
pub fn list_settings_errors(settings: &Value) -> Vec<String> {
    let response = ownership_guard::wapc::validate_settings(settings.to_string().as_bytes());
    let response: Value = serde_json::from_slice(&response).unwrap();
    let errors: Vec<String> =
        response["message"].as_str().unwrap_or_default().split("\n- ").skip(1).map(Into::into).collect();
    assert_eq!(response["valid"], errors.is_empty());
    errors
}
