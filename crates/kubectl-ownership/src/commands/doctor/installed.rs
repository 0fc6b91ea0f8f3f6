//! The installed policy, with its PolicyServer and its webhook.

use anyhow::{Result, bail};
use install::grants::LookupKind;
use install::installation::{DELETES_POLICY_NAME, MONITOR_POLICY_NAME, NAME};
use install::webhook_names::list_policy_ids;
use ownership_guard::{Action, LookupResult, NotFoundReason, ObjectName, PluginRule};
use serde_json::{Value, json};

use crate::findings::Finding;
use crate::source::{LiveCluster, Source};

const KUBEWARDEN_API_VERSION: &str = "policies.kubewarden.io/v1";
pub const WEBHOOK_API_VERSION: &str = "admissionregistration.k8s.io/v1";
const POLICY_KIND: &str = "ClusterAdmissionPolicy";

/// A ClusterAdmissionPolicy in the cluster, with the objects that serve it.
pub struct InstalledPolicy {
    pub name: ObjectName,
    pub policy: Value,
    pub server: Option<Value>,
    /// The policy's webhook. While Kubewarden is upgraded, both naming schemes may have one: this is the current
    /// scheme's.
    pub webhook: Option<Value>,
    /// The companion policy that fails closed on irreversible deletes.
    pub fail_closed_policy: Option<Box<InstalledPolicy>>,
}

/// Gets the cluster-scoped object `name`. The inner error is its absence. A lookup error is fatal, because every check
/// depends on these objects.
fn get_cluster_object(
    live: &LiveCluster,
    api_version: &str,
    kind: &str,
    name: &str,
) -> Result<Result<Value, NotFoundReason>> {
    match live.get_full_object(api_version, &ObjectName::new(api_version, kind, "", name)) {
        LookupResult::Found(json) => Ok(Ok(serde_json::from_slice(&json)?)),
        LookupResult::NotFound(absence) => Ok(Err(absence)),
        LookupResult::Error(_) => bail!("{}", live.describe_lookup_errors()?.join("; ")),
    }
}

impl InstalledPolicy {
    /// Loads the policy `name`, or else the first default policy that exists. The inner error reports what is missing.
    pub fn find(live: &LiveCluster, name: Option<&str>) -> Result<Result<Self, Finding>> {
        let names = name.map_or(vec![NAME, MONITOR_POLICY_NAME], |name| vec![name]);
        let build_not_installed = |message: &str| {
            Finding::from_name(
                PluginRule::NotInstalled,
                Action::Deny,
                ObjectName::new(KUBEWARDEN_API_VERSION, POLICY_KIND, "", names[0]),
                message.to_owned(),
            )
        };
        for name in &names {
            match get_cluster_object(live, KUBEWARDEN_API_VERSION, POLICY_KIND, name)? {
                Ok(policy) if policy["metadata"]["deletionTimestamp"].is_null() => {
                    return Self::load(live, name, policy).map(Ok);
                }
                Err(NotFoundReason::Kind) => {
                    let finding = build_not_installed("Kubewarden is not installed, so no write is evaluated.");
                    return Ok(Err(
                        finding.with_advice("Install Kubewarden (https://kubewarden.io), and then the chart")
                    ));
                }
                _ => {}
            }
        }
        let finding = build_not_installed(&format!(
            "There is no {POLICY_KIND} {}, so no write is evaluated.",
            names.join(" or ")
        ));
        Ok(Err(finding.with_advice("Install the chart, or name your policy with --policy")))
    }

    /// Gets the PolicyServer, the webhook and the fail-closed policy that belong to `policy`, which is called `name`.
    fn load(live: &LiveCluster, name: &str, policy: Value) -> Result<Self> {
        let spec = &policy["spec"];
        let server = get_cluster_object(
            live,
            KUBEWARDEN_API_VERSION,
            "PolicyServer",
            spec["policyServer"].as_str().unwrap_or("default"),
        )?
        .ok();
        let kind = if spec["mutating"] == true { "Mutating" } else { "Validating" }.to_owned() + "WebhookConfiguration";
        let mut webhook = None;
        for policy_id in list_policy_ids(name) {
            if let Ok(configuration) = get_cluster_object(live, WEBHOOK_API_VERSION, &kind, &policy_id)? {
                webhook = configuration.pointer("/webhooks/0").cloned();
                break;
            }
        }
        let fail_closed_policy =
            if name == NAME { Self::find(live, Some(DELETES_POLICY_NAME))?.ok().map(Box::new) } else { None };
        Ok(InstalledPolicy {
            name: ObjectName::new(KUBEWARDEN_API_VERSION, POLICY_KIND, "", name),
            policy,
            server,
            webhook,
            fail_closed_policy,
        })
    }

    /// Returns the name of this policy and that of the fail-closed policy, which must be kept in sync with it.
    pub fn policy_names(&self) -> impl Iterator<Item = &ObjectName> {
        [&self.name].into_iter().chain(self.fail_closed_policy.iter().map(|policy| &policy.name))
    }

    /// Returns whether the policy's status condition `condition_type` is true.
    pub fn has_condition(&self, condition_type: &str) -> bool {
        let mut conditions = self.policy["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["type"] == condition_type && condition["status"] == "True")
    }

    /// Returns a finding of `rule` on this policy.
    pub fn build_finding(&self, rule: PluginRule, action: Action, message: String) -> Finding {
        Finding::from_name(rule, action, self.name.clone(), message)
    }

    /// Returns `spec.settings`, or an empty object if it is unset.
    pub fn settings(&self) -> Value {
        match &self.policy["spec"]["settings"] {
            Value::Null => json!({}),
            settings => settings.clone(),
        }
    }

    /// Returns `monitor` or `protect`.
    pub fn mode(&self) -> &'static str {
        if self.policy["spec"]["mode"] == "monitor" { "monitor" } else { "protect" }
    }

    /// Returns the kinds in `spec.contextAwareResources`.
    pub fn granted_kinds(&self) -> Vec<LookupKind> {
        serde_json::from_value(self.policy["spec"]["contextAwareResources"].clone()).unwrap_or_default()
    }

    /// Returns the name of the PolicyServer.
    pub fn server_name(&self) -> &str {
        self.policy["spec"]["policyServer"].as_str().unwrap_or("default")
    }

    /// Returns the name of the PolicyServer's service account.
    pub fn service_account_name(&self) -> &str {
        self.server.as_ref().and_then(|server| server["spec"]["serviceAccountName"].as_str()).unwrap_or("default")
    }

    /// Returns Kubewarden's namespace, which it excludes from every webhook, and in which the chart is installed.
    pub fn namespace(&self) -> &str {
        let get_webhook_field = |pointer: &str| self.webhook.as_ref()?.pointer(pointer)?.as_str();
        get_webhook_field("/clientConfig/service/namespace")
            .or_else(|| get_webhook_field("/namespaceSelector/matchExpressions/0/values/0"))
            .or_else(|| self.annotation("meta.helm.sh/release-namespace"))
            .unwrap_or("kubewarden")
    }

    /// Returns the value of the policy's annotation `key`.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.policy["metadata"]["annotations"][key].as_str()
    }
}
