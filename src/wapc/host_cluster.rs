//! Implements [`Cluster`] with Kubewarden's host calls, whose errors are unstructured text.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use kubewarden_policy_sdk::host_capabilities::kubernetes::{GetResourceRequest, ListAllResourcesRequest};
use serde::Serialize;

use super::memory;
use crate::model::cluster::{Cluster, GetQuery, ListQuery, LookupError, LookupResult, NotFoundReason};
use crate::model::kubernetes::{pluralize_kind, split_api_version};
use crate::util::collections::collect_btree;
use crate::util::json::Json;

/// A Kubewarden `kubernetes` host call. It takes an operation and a query, and returns a response or an error message.
pub type HostCall<'a> = &'a dyn Fn(&str, &[u8]) -> Result<Vec<u8>, String>;

/// The error of a [`HostCall`] whose response does not fit into the module's memory.
pub(super) const RESPONSE_TOO_LARGE: &str = "the response exceeds the memory limit";

/// The role that `deploy/` binds to the policy server.
const OWN_ROLE: GetQuery<'static> = GetQuery {
    api_version: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    namespace: None,
    name: "ownership-guard",
    fields: &["rules"],
};

pub struct HostCluster<'a> {
    host: HostCall<'a>,
    own_role: OnceCell<Option<Vec<u8>>>,
}

/// Returns the field masks for `fields`. Without a mask, the host would return the entire object. With any mask, it
/// includes the metadata.
fn build_field_masks(fields: &[&str]) -> Option<BTreeSet<String>> {
    let fields = if fields.is_empty() { &["metadata"] } else { fields };
    Some(collect_btree(fields.iter().map(|field| (*field).to_owned())))
}

impl Cluster for HostCluster<'_> {
    fn get(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        self.get_resource(query, true)
    }

    fn get_cached(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        self.get_resource(query, false)
    }

    /// Reads the permission from the policy's ClusterRole. A probe would make the host log an error, as it does for
    /// every get that finds nothing.
    fn can_list(&self, api_version: &str, kind: &str) -> Option<bool> {
        let role = self.own_role.get_or_init(|| self.get_cached(&OWN_ROLE).into_option()).as_deref()?;
        let group = split_api_version(api_version).0;
        let resource = pluralize_kind(kind);
        let has_item = |rule: Json<'_>, key: &str, expected: &str| {
            rule.get_items_at(&[key]).any(|item| item.as_str().is_some_and(|item| item == expected))
        };
        let mut rules: Vec<Json<'_>> = Json::parse(role)?.get_items_at(&["rules"]).collect();
        rules.retain(|rule| has_item(*rule, "apiGroups", group) && has_item(*rule, "resources", &resource));
        let allows_verb = |verb: &str| rules.iter().any(|rule| has_item(*rule, "verbs", verb));
        if !allows_verb("get") {
            return None;
        }
        Some(allows_verb("list") && allows_verb("watch"))
    }

    fn uses_watch_cache(&self) -> bool {
        true
    }

    fn has_policy_permissions(&self) -> bool {
        true
    }

    fn has_memory_for(&self, byte_count: usize) -> bool {
        memory::has_capacity(byte_count)
    }

    fn list(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
        let ListQuery { api_version, kind, label_selector, field_selector, fields, .. } = *query;
        let query = ListAllResourcesRequest {
            api_version: api_version.into(),
            kind: kind.into(),
            label_selector: label_selector.map(Into::into),
            field_selector: field_selector.map(Into::into),
            field_masks: build_field_masks(fields),
        };
        match self.call_host("list_resources_all", &query, api_version, kind) {
            // A list has no single object that could be missing.
            LookupResult::NotFound(NotFoundReason::Object) => LookupResult::Error(LookupError::Failed),
            result => result,
        }
    }
}

impl<'a> HostCluster<'a> {
    pub fn new(host: HostCall<'a>) -> Self {
        HostCluster { host, own_role: OnceCell::new() }
    }

    fn get_resource(&self, query: &GetQuery<'_>, disable_cache: bool) -> LookupResult<Vec<u8>> {
        let GetQuery { api_version, kind, namespace, name, fields } = *query;
        let query = GetResourceRequest {
            api_version: api_version.into(),
            kind: kind.into(),
            name: name.into(),
            namespace: namespace.map(Into::into),
            disable_cache,
            field_masks: build_field_masks(fields),
        };
        self.call_host("get_resource", &query, api_version, kind)
    }

    fn call_host(
        &self,
        operation: &str,
        query: &impl Serialize,
        api_version: &str,
        kind: &str,
    ) -> LookupResult<Vec<u8>> {
        let Ok(query) = serde_json::to_vec(query) else { return LookupResult::Error(LookupError::Failed) };
        match (self.host)(operation, &query) {
            Ok(response) => LookupResult::Found(response),
            Err(error) => classify_error(&error, api_version, kind),
        }
    }
}

/// Converts the host's error message for a lookup of `api_version` and `kind` to a result. Only the prefix is matched,
/// because the rest may quote an arbitrary name.
fn classify_error<T>(error: &str, api_version: &str, kind: &str) -> LookupResult<T> {
    let error = error.strip_prefix("Host error: ").unwrap_or(error);
    let error = error.strip_prefix("Callback evaluation failure: ").unwrap_or(error);
    let first_line = error.lines().next().unwrap_or_default();
    let has_prefix = |parts: &[&str]| error.starts_with(&parts.concat());
    if error == RESPONSE_TOO_LARGE {
        LookupResult::Error(LookupError::LimitExceeded)
    } else if has_prefix(&["Policy has not been granted access to "]) {
        LookupResult::Error(LookupError::NotGranted)
    } else if has_prefix(&["Cannot find ", api_version, "/", kind, " named '"]) {
        LookupResult::NotFound(NotFoundReason::Object)
    } else if first_line == ["Cannot find resource ", api_version, "/", kind].concat()
        || (has_prefix(&["error finding resource ", api_version, " / ", kind, ": ApiError: "])
            && has_status_code(error, "404"))
    {
        LookupResult::NotFound(NotFoundReason::Kind)
    } else if has_prefix(&["Resource ", api_version, "/", kind, " is namespaced"]) {
        LookupResult::Error(LookupError::NeedsNamespace)
    } else if has_prefix(&["ApiError: "]) && has_status_code(error, "403") {
        LookupResult::Error(LookupError::Forbidden)
    } else {
        LookupResult::Error(LookupError::Failed)
    }
}

/// Returns whether the first status code in `error` is `code`.
fn has_status_code(error: &str, code: &str) -> bool {
    let digits =
        error.split_once("code: ").and_then(|(_, rest)| rest.split(|next: char| !next.is_ascii_digit()).next());
    digits == Some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify_with_prefixes(text: &str) -> LookupResult<()> {
        let without_prefix = classify_error(text, "apps/v1", "Deployment");
        for prefix in ["Host error: ", "Host error: Callback evaluation failure: "] {
            let with_cause = format!("{prefix}{text}\n\nCaused by:\n    something");
            assert_eq!(classify_error::<()>(&with_cause, "apps/v1", "Deployment"), without_prefix, "{with_cause}");
        }
        without_prefix
    }

    #[test]
    fn missing_object_is_not_found() {
        for namespace in [r#"Some("shop")"#, "None"] {
            let text = format!("Cannot find apps/v1/Deployment named 'web' inside of namespace '{namespace}'");
            assert_eq!(classify_with_prefixes(&text), LookupResult::NotFound(NotFoundReason::Object));
        }
    }

    #[test]
    fn kind_missing_from_discovery_is_not_found() {
        assert_eq!(
            classify_with_prefixes("Cannot find resource apps/v1/Deployment"),
            LookupResult::NotFound(NotFoundReason::Kind)
        );
        let unserved = "error finding resource apps/v1 / Deployment: ApiError: 404 page not found\n: Failed to parse \
                        error data (Status { status: Some(Failure), code: 404, message: \"404 page not found\\n\" })";
        assert_eq!(classify_with_prefixes(unserved), LookupResult::NotFound(NotFoundReason::Kind));
    }

    #[test]
    fn denied_access_is_a_permission_error() {
        for subject in ["the 'kubernetes/get_resource' host capability", "Kubernetes apps/v1/Deployment resources"] {
            let text = format!("Policy has not been granted access to {subject}. The violation has been reported.");
            assert_eq!(classify_with_prefixes(&text), LookupResult::Error(LookupError::NotGranted));
        }
        let rbac_error =
            r#"ApiError: deployments.apps "web" is forbidden: Forbidden (Status { code: 403, reason: "Forbidden" })"#;
        assert_eq!(classify_with_prefixes(rbac_error), LookupResult::Error(LookupError::Forbidden));
    }

    #[test]
    fn get_without_namespace_reports_namespaced_kind() {
        let text = "Resource apps/v1/Deployment is namespaced, but no namespace was provided";
        assert_eq!(classify_with_prefixes(text), LookupResult::Error(LookupError::NeedsNamespace));
    }

    #[test]
    fn unrecognized_error_is_a_generic_failure() {
        for text in [
            "error finding resource apps/v1 / Deployment: ApiError: down (Status { code: 503, message: \"code: 404\" })",
            "error finding resource apps/v1 / Deployment: HyperError: connection reset",
            "resource apps/v1/Deployment is cluster wide. Cannot search for it inside of a namespace",
            "Cannot find v1/Secret named 'web' inside of namespace 'None'",
            "Cannot find resource apps/v1/DeploymentConfig",
            "ApiError: Cannot find apps/v1/Deployment named 'web' (Status { code: 500 })",
            "unexpected host failure",
            "",
        ] {
            assert_eq!(classify_with_prefixes(text), LookupResult::Error(LookupError::Failed), "{text}");
        }
    }
}
