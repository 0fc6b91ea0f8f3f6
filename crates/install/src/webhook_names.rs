//! The names that Kubewarden derives from the name of a ClusterAdmissionPolicy.
//!
//! A policy ID is the name of the webhook configuration, the last segment of the server's HTTP path, and the metric
//! label `policy_name`. A webhook name is also the prefix of audit annotations and the API server's metric label `name`.

use serde_json::{Value, json};

/// The prefix since Kubewarden 1.37.2, then the earlier one. Both configurations exist briefly during an upgrade.
const ID_PREFIXES: [&str; 2] = ["kw.cap.", "clusterwide-"];
const WEBHOOK_SUFFIX: &str = ".kubewarden.admission";

/// Returns the ID of `policy_name` in each naming scheme, the current one first.
pub fn list_policy_ids(policy_name: &str) -> [String; 2] {
    ID_PREFIXES.map(|prefix| format!("{prefix}{policy_name}"))
}

/// Returns the ID of `policy_name` in the current naming scheme.
pub fn get_policy_id(policy_name: &str) -> String {
    let [current_id, _] = list_policy_ids(policy_name);
    current_id
}

pub fn get_webhook_name(policy_id: &str) -> String {
    format!("{policy_id}{WEBHOOK_SUFFIX}")
}

/// Returns the policy name in `webhook_name`, or `None` if it is not the webhook of a ClusterAdmissionPolicy.
pub fn parse_policy_name(webhook_name: &str) -> Option<&str> {
    let policy_id = webhook_name.strip_suffix(WEBHOOK_SUFFIX)?;
    ID_PREFIXES.iter().find_map(|prefix| policy_id.strip_prefix(prefix))
}

pub(crate) fn build_chart_data() -> Value {
    json!({"idPrefixes": ID_PREFIXES, "suffix": WEBHOOK_SUFFIX})
}
