//! Describes the mechanisms that currently protect an object's data from a delete.

use std::collections::BTreeMap;

use install::installation::NAME;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use ownership_guard::helm::{self, NAMESPACE_ANNOTATION};
use ownership_guard::{
    Action, Cluster, Json, Object, OwnerResolver, Request, Requester, Settings, evaluate_request, find_keep_annotation,
    list_claims,
};

use crate::input::{self, SettingsFile};
use crate::source::{Kind, ObjectStore};

/// The qualified kind of Kubewarden's cluster-wide policies.
pub const POLICY_KIND: &str = "ClusterAdmissionPolicy.policies.kubewarden.io";

/// One mechanism that protects an object's data.
#[derive(Clone)]
pub struct Protection {
    /// The noun phrase that follows "protected against".
    pub operations: String,
    /// The clause that follows "because".
    pub reason: String,
}

impl Protection {
    pub fn new(operations: &str, reason: &str) -> Self {
        Protection { operations: operations.to_owned(), reason: reason.to_owned() }
    }

    /// Returns `protections` as the text that follows "protected". Consecutive ones with one reason share a clause.
    pub fn format_list(protections: &[Protection]) -> String {
        let mut clauses: Vec<String> = Vec::new();
        for group in protections.chunk_by(|left, right| left.reason == right.reason) {
            let operations: Vec<&str> = group.iter().map(|protection| &*protection.operations).collect();
            clauses.push(format!("against {}, because {}", operations.join(" and "), group[0].reason));
        }
        clauses.join("; ")
    }
}

/// The installation of this policy in a cluster.
pub struct InstalledPolicy<'a> {
    /// The policy object that is active in protect mode, with its settings.
    active: Option<(Object<'a>, SettingsFile)>,
    /// Whether the cluster serves the kind of policies, but they could not be listed.
    is_unreadable: bool,
}

/// Determines which mechanisms protect an object.
pub struct ProtectionChecker<'a> {
    policy: &'a InstalledPolicy<'a>,
    store: &'a ObjectStore,
    settings: &'a Settings<'a>,
    resolvers: Option<PolicyResolvers<'a>>,
}

/// The resolvers with which the installed policy is evaluated.
struct PolicyResolvers<'a> {
    /// Uses the installed settings.
    installed: OwnerResolver<'a>,
    /// Uses the installed settings as if all data were long-lived.
    ignoring_age: OwnerResolver<'a>,
}

impl<'a> InstalledPolicy<'a> {
    /// Finds the policy in `store`. `kinds` are the kinds that the cluster serves.
    pub fn from_store(store: &'a ObjectStore, kinds: &[Kind]) -> Self {
        let Some(policies) = store.get_index(POLICY_KIND) else {
            return InstalledPolicy {
                active: None,
                is_unreadable: kinds.iter().any(|kind| kind.qualified_name() == POLICY_KIND),
            };
        };
        let active = policies.objects().find(is_enforcing).and_then(|policy| {
            let settings = parse_policy_settings(&policy)?;
            Some((policy, settings))
        });
        InstalledPolicy { active, is_unreadable: false }
    }
}

/// Returns whether `policy` is an installation of this policy that is active in protect mode.
fn is_enforcing(policy: &Object<'_>) -> bool {
    let get_text = |path: &[&str]| policy.json.get_text_at(path).unwrap_or_default();
    (policy.name == NAME || get_text(&["spec", "module"]).contains(NAME))
        && get_text(&["spec", "mode"]) != "monitor"
        && ["", "active"].contains(&&*get_text(&["status", "policyStatus"]))
        && !policy.is_terminating
}

/// Parses `spec.settings` of `policy`. Returns `None` if they are invalid.
fn parse_policy_settings(policy: &Object<'_>) -> Option<SettingsFile> {
    let json =
        policy.json.get_at(&["spec", "settings"]).filter(|json| json.is_object()).map_or(&b"{}"[..], Json::as_bytes);
    SettingsFile::from_value(String::new(), input::parse_value(json).ok()?).ok()
}

impl<'a> PolicyResolvers<'a> {
    fn new(file: &'a SettingsFile, cluster: &'a dyn Cluster) -> Option<Self> {
        Some(PolicyResolvers {
            installed: OwnerResolver::unbounded(cluster, &file.parse_settings().ok()?),
            ignoring_age: OwnerResolver::unbounded(cluster, &file.parse_without_age_threshold().ok()?),
        })
    }
}

impl<'a> ProtectionChecker<'a> {
    pub fn new(
        policy: &'a InstalledPolicy<'a>,
        store: &'a ObjectStore,
        cluster: &'a dyn Cluster,
        settings: &'a Settings<'a>,
    ) -> Self {
        let resolvers = policy.active.as_ref().and_then(|(_, file)| PolicyResolvers::new(file, cluster));
        ProtectionChecker { policy, store, settings, resolvers }
    }

    /// Returns the protection by a keep annotation of `object`. No such annotation retains it when its Namespace, its CRD
    /// or the target of its owner reference is deleted.
    pub fn find_keep_protection(&self, object: &Object<'_>) -> Option<Protection> {
        for claim in list_claims(object, self.settings) {
            if let Some(annotation) = find_keep_annotation(object, claim.definition, self.settings) {
                let operation = if claim.definition.tool == helm::TOOL { "upgrades of" } else { "prunes by" };
                let operations = format!("{operation} {}", claim.format_title());
                return Some(Protection { operations, reason: format!("it has {annotation}") });
            }
        }
        None
    }

    /// Returns how the installed policy protects `object`, or `None` if it does not.
    pub fn find_policy_protection(&self, object: &Object<'_>) -> Option<Protection> {
        if self.policy.is_unreadable {
            return Some(Protection::new(
                "deletes only if ownership-guard is installed, which is unknown",
                "the cluster's policies could not be listed",
            ));
        }
        let (policy, _) = self.policy.active.as_ref()?;
        let resolvers = self.resolvers.as_ref()?;
        if !self.is_namespace_in_scope(policy, &object.namespace) {
            None
        } else if is_delete_denied(object, &resolvers.installed) {
            Some(Protection::new("deletes, prunes and upgrades", "ownership-guard denies them"))
        } else if is_delete_denied(object, &resolvers.ignoring_age) {
            Some(Protection::new(
                "prunes and upgrades, but not against kubectl delete or helm uninstall",
                "ownership-guard denies those only for data older than longLivedDays",
            ))
        } else {
            None
        }
    }

    /// Returns whether `policy` receives the requests for objects in `namespace`, which is empty for cluster-scoped ones.
    fn is_namespace_in_scope(&self, policy: &Object<'_>, namespace: &str) -> bool {
        if namespace.is_empty() {
            return true;
        }
        // Kubewarden excludes its own namespace from every policy.
        if policy.annotations.get(NAMESPACE_ANNOTATION).as_deref().unwrap_or("kubewarden") == namespace {
            return false;
        }
        let Some(json) = policy.json.get_at(&["spec", "namespaceSelector"]) else { return true };
        let Ok(selector) = serde_json::from_slice::<LabelSelector>(json.as_bytes()) else { return false };
        Selector::try_from(selector).is_ok_and(|selector| selector.matches(&self.get_namespace_labels(namespace)))
    }

    /// Returns the labels of `namespace`, including the name label that the API server sets on every Namespace.
    fn get_namespace_labels(&self, namespace: &str) -> BTreeMap<String, String> {
        let mut labels: BTreeMap<String, String> = BTreeMap::new();
        if let Some(json) = self.store.get_index("Namespace").and_then(|namespaces| namespaces.get("", namespace))
            && let Some(stored_labels) = Json::parse(json).and_then(|json| json.get_at(&["metadata", "labels"]))
        {
            labels = serde_json::from_slice(stored_labels.as_bytes()).unwrap_or_default();
        }
        labels.insert("kubernetes.io/metadata.name".to_owned(), namespace.to_owned());
        labels
    }
}

/// Returns whether the policy denies a direct delete of `object` under the settings of `resolver`.
fn is_delete_denied(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> bool {
    let request = Request { requester: Requester::default(), old: Some(object.clone()), new: None };
    evaluate_request(&request, resolver).diagnostics.iter().any(|diagnostic| diagnostic.action == Action::Deny)
}
