//! Finds webhooks whose policy or policy server no longer exists.

use anyhow::Result;
use install::installation::{DELETES_POLICY_NAME, MONITOR_POLICY_NAME, NAME};
use install::webhook_names::list_policy_ids;
use ownership_guard::{Action, LookupResult, ObjectName, PluginRule};
use serde_json::Value;

use super::installed::{InstalledPolicy, WEBHOOK_API_VERSION};
use crate::findings::Finding;
use crate::source::{LiveCluster, Source};

/// Returns a finding for each orphaned webhook. Kubewarden leaves its webhooks if it is uninstalled without its hooks.
pub fn find_orphaned_webhooks(live: &LiveCluster) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let policy_ids =
        [NAME, MONITOR_POLICY_NAME, DELETES_POLICY_NAME].map(|policy| list_policy_ids(policy).map(|id| (policy, id)));
    for (policy, policy_id) in policy_ids.as_flattened() {
        let name = ObjectName::new(WEBHOOK_API_VERSION, "MutatingWebhookConfiguration", "", policy_id);
        let LookupResult::Found(json) = live.get_full_object(WEBHOOK_API_VERSION, &name) else { continue };
        let webhook = serde_json::from_slice::<Value>(&json)?["webhooks"][0].take();
        if is_service_absent(live, &webhook) || InstalledPolicy::find(live, Some(policy))?.is_err() {
            let (action, effect) = match webhook["failurePolicy"].as_str() {
                Some("Fail") => (Action::Deny, "It blocks deletes, because no server responds"),
                _ => (Action::Warn, "It delays writes, because no server responds"),
            };
            let message =
                format!("The webhook is still registered, but its policy or its policy server was deleted. {effect}.");
            let delete_command = format!("kubectl delete mutatingwebhookconfiguration {}", name.name);
            findings.push(
                Finding::from_name(PluginRule::WebhookStranded, action, name, message)
                    .with_repair("To remove it", delete_command),
            );
        }
    }
    Ok(findings)
}

/// Returns whether `webhook` calls a Service that does not exist.
fn is_service_absent(live: &LiveCluster, webhook: &Value) -> bool {
    let service = &webhook["clientConfig"]["service"];
    let Some(namespace) = service["namespace"].as_str() else { return false };
    let Some(name) = service["name"].as_str() else { return false };
    matches!(live.get_full_object("v1", &ObjectName::new("v1", "Service", namespace, name)), LookupResult::NotFound(_))
}
