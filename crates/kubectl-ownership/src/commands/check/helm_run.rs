//! The parts of `helm upgrade --install` other than its writes: the pending release Secret and the ownership check.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::Result;
use ownership_guard::helm::{Release, ReleaseId, ReleaseSecret, RevisionSummary};
use ownership_guard::rules::Rule;
use ownership_guard::{Action, Json, LookupResult, Object, ObjectName, ObjectSnapshot, command};
use serde_json::Value;

use super::manifests::Manifest;
use super::release_secret;
use crate::findings::{Finding, PolicyContext};
use crate::input::{self, InputObject};
use crate::source::Source;

const HELM_OWNERSHIP_ERROR: &str = "Helm would fail with \"invalid ownership metadata\"";

/// One install or upgrade of a Helm release.
pub struct HelmRun<'a> {
    source: &'a dyn Source,
    pub release: &'a ReleaseId,
    take_ownership: bool,
    /// The release and the revision that the upgrade starts from. It is `None` for an install.
    current: Option<(&'a Release, &'a RevisionSummary)>,
    /// The JSON of each object in that revision. A document without a namespace is stored under both the release's
    /// namespace and the empty one.
    documents: OnceCell<BTreeMap<ObjectName, Vec<u8>>>,
}

impl<'a> HelmRun<'a> {
    pub fn new(
        source: &'a dyn Source,
        stored: Option<&'a Release>,
        release: &'a ReleaseId,
        take_ownership: bool,
    ) -> Self {
        let current = stored.map(|stored| (stored, stored.get_current_revision()));
        HelmRun { source, release, take_ownership, current, documents: OnceCell::new() }
    }

    /// Returns the manifest of the object `name` in the current revision.
    pub fn get_previous_manifest(&self, name: &ObjectName) -> Option<Value> {
        let (release, revision) = self.current?;
        let documents =
            self.documents.get_or_init(|| read_documents(self.source, release, revision).unwrap_or_default());
        input::parse_value(documents.get(name)?).ok()
    }

    /// Returns the release Secret that Helm creates before it applies `manifests`. `storage_namespace` applies only to an
    /// install. `needs_body` selects the manifests that are stored with their bodies.
    pub fn build_pending_secret(
        &self,
        storage_namespace: &str,
        manifests: &[Manifest<'_>],
        needs_body: &dyn Fn(&Manifest<'_>) -> bool,
    ) -> Result<ObjectSnapshot> {
        let (storage_namespace, revision, status) = match self.current {
            Some((stored, _)) => {
                (&*stored.storage_namespace, stored.latest.metadata.revision.saturating_add(1), "pending-upgrade")
            }
            None => (storage_namespace, 1, "pending-install"),
        };
        release_secret::build_release_secret(self.release, storage_namespace, revision, status, manifests, needs_body)
    }

    /// Adds a finding if Helm would reject the ownership metadata of `stored`, which it checks on every existing object
    /// that the release does not list. `findings` are the policy's on `stored`; a takeover among them is extended instead.
    pub fn check_ownership_metadata(
        &self,
        stored: &Object<'_>,
        policy: &PolicyContext<'_>,
        findings: &mut Vec<Finding>,
    ) {
        let name = ObjectName::from_object(stored);
        let current_owner = ReleaseId::from_ownership_metadata(stored);
        if self.take_ownership
            || current_owner.as_ref() == Some(self.release)
            || self.current.is_some_and(|(_, current)| current.find_entry(&name).is_some())
        {
            return;
        }
        if let Some(takeover) = findings.iter_mut().find(|finding| finding.rule == Rule::Takeover) {
            let addition = format!(" Without --take-ownership, {HELM_OWNERSHIP_ERROR} before that.");
            takeover.edit_explanation(|explanation| explanation.detail += &addition);
            return;
        }
        let (rule, description) = match &current_owner {
            Some(other) => (Rule::Takeover, format!("has the ownership metadata of {}", other.to_display_name())),
            None => (
                Rule::HelmMarkersMissing,
                format!("lacks {}", self.release.list_missing_metadata(stored).join(" and ")),
            ),
        };
        // Helm fails regardless of the policy, so the rule's default action does not apply.
        let Some(action) = policy.get_action(rule, Action::Deny, stored) else { return };
        let message = format!("{name} exists and {description}. {HELM_OWNERSHIP_ERROR}.");
        let finding = Finding::from_object(rule, action, stored, message);
        let advice = format!("To transfer it to {}", self.release.to_display_name());
        let patch = command::build_helm_ownership_patch(&name, self.release);
        let is_repair = current_owner.is_none_or(|other| {
            stored.iter_controller_references().next().is_none()
                || policy.allows_hand_over(stored, &other.to_owner_id(), &self.release.to_owner_id())
        });
        findings.push(if is_repair {
            finding.with_repair(advice, patch)
        } else {
            finding.with_suggestion(advice, patch)
        });
    }
}

/// Returns the JSON of each object in the manifest of `revision`, or `None` if its release Secret cannot be read.
fn read_documents(
    source: &dyn Source,
    release: &Release,
    revision: &RevisionSummary,
) -> Option<BTreeMap<ObjectName, Vec<u8>>> {
    let LookupResult::Found(secret) =
        source.get_full_object("v1", &release.get_secret_name(revision.metadata.revision))
    else {
        return None;
    };
    let payload = ReleaseSecret::decode(Json::parse(&secret)?).ok()?;
    let mut documents = BTreeMap::new();
    // An unparsable document counts as never applied, so no field is removed from its object.
    let _ = input::for_each_object_in_text(&payload.manifest, &mut |InputObject { object, .. }| {
        let name = ObjectName::from_object(object);
        let target_namespace = if name.namespace.is_empty() { &release.id.namespace } else { &name.namespace };
        for namespace in [target_namespace.clone(), String::new()] {
            documents.insert(ObjectName { namespace, ..name.clone() }, object.json.as_bytes().to_vec());
        }
        Ok(())
    });
    Some(documents)
}
