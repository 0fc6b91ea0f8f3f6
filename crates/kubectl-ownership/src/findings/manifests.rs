//! Compares stored objects with the manifests of the deployed Helm releases that list them.

use std::collections::{BTreeMap, BTreeSet};

use ownership_guard::hand_over::NONE;
use ownership_guard::helm::{
    self, MANAGED_BY_LABEL, ManifestEntry, RESOURCE_POLICY_ANNOTATION, Release, ReleaseId, ReleaseIndex,
};
use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::rules::Rule;
use ownership_guard::text::{format_name_list, sanitize_text};
use ownership_guard::{
    Action, Cluster, GetQuery, LookupResult, NotFoundReason, Object, ObjectName, OwnerResolver, OwnerStatus,
    OwnershipClaim, PluginRule, command, list_claims,
};

use super::{Finding, PolicyContext, build_stub_object};
use crate::source::{ObjectStore, ServingStatus, Source};

/// The rules on missing Helm ownership labels and annotations.
const HELM_METADATA_RULES: [Rule; 3] = [Rule::HelmMarkersMissing, Rule::HelmMarkersRemoved, Rule::HelmDisowned];

/// The inputs of a comparison between objects and manifests.
pub struct ManifestComparison<'a> {
    pub source: &'a dyn Source,
    pub policy: &'a PolicyContext<'a>,
    pub resolver: &'a OwnerResolver<'a>,
}

/// One object in the manifest of one release.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ManifestListing<'a> {
    /// The object's group, kind, namespace and name.
    key: [&'a str; 4],
    release: &'a ReleaseId,
    api_version: &'a str,
}

/// Appends `manifest_findings` to `findings`.
///
/// A manifest finding on missing Helm metadata replaces the policy's on the same object, because it names the release. If
/// the replaced finding is a denial, its rule and action are kept.
pub fn merge_findings(findings: &mut Vec<Finding>, mut manifest_findings: Vec<Finding>) {
    // An object that a release lists is no leftover: the manifest finding says how to repair it.
    let listed_objects: BTreeSet<&ObjectName> = manifest_findings.iter().map(|finding| finding.object()).collect();
    findings.retain(|finding| finding.rule != PluginRule::Leftover || !listed_objects.contains(finding.object()));

    let mut replacements: BTreeMap<ObjectName, &mut Finding> = BTreeMap::new();
    for finding in &mut manifest_findings {
        if finding.rule.is_one_of(&HELM_METADATA_RULES) {
            replacements.insert(finding.object().clone(), finding);
        }
    }
    for finding in std::mem::take(findings) {
        match replacements.get_mut(finding.object()) {
            Some(replacement) if finding.rule.is_one_of(&HELM_METADATA_RULES) => {
                if finding.action == Action::Deny {
                    replacement.rule = finding.rule;
                    replacement.action = Action::Deny;
                }
            }
            _ => findings.push(finding),
        }
    }
    findings.extend(manifest_findings);
}

impl ManifestComparison<'_> {
    /// Compares every object that `releases` list with its state in `snapshot`. With a `namespace`, only the objects in
    /// it and those of its releases are compared.
    pub fn check_releases(
        &self,
        releases: &ReleaseIndex,
        inventory: &ObjectStore,
        snapshot: &dyn Cluster,
        namespace: Option<&str>,
    ) -> Vec<Finding> {
        let listings = self.collect_listings(releases, inventory);
        let mut findings = Vec::new();
        for object_listings in listings.chunk_by(|left, right| left.key == right.key) {
            let ManifestListing { key: [group, kind, object_namespace, name], api_version, .. } = object_listings[0];
            let release_ids: Vec<&ReleaseId> = object_listings.iter().map(|listing| listing.release).collect();
            if let Some(namespace) = namespace
                && object_namespace != namespace
                && release_ids.iter().all(|release| release.namespace != namespace)
            {
                continue;
            }
            let name = ObjectName {
                group: group.into(),
                kind: kind.into(),
                namespace: object_namespace.into(),
                name: name.into(),
            };
            let mut finding = self.fetch_and_check(snapshot, api_version, &name, &release_ids);
            // The release Secrets were listed after the objects, so Helm may have run in between.
            if finding.is_some() && self.source.is_live() {
                finding = self.fetch_and_check(self.source, api_version, &name, &release_ids);
            }
            findings.extend(finding);
        }
        for release in releases.iter() {
            for entry in list_failed_entries(release) {
                if namespace.is_none_or(|namespace| entry.namespace == namespace || release.id.namespace == namespace)
                    && let Some(object) = inventory.find(&entry.to_object_name())
                {
                    findings.extend(self.check_failed_entry(&object, release));
                }
            }
        }
        findings
    }

    /// Returns a finding if another owner has `object`, which is one of the [`list_failed_entries`] of `release`.
    pub fn check_failed_entry(&self, object: &Object<'_>, release: &Release) -> Option<Finding> {
        let owner = self.find_rival_owner(object, &release.id)?;
        let action = self.get_takeover_action(object, true)?;
        let name = ObjectName::from_object(object);
        let title = release.id.to_display_name();
        let operation = if release.deployed.is_some() { "A rollback or an uninstall" } else { "An uninstall" };
        let message = format!(
            "{name} belongs to {}, and is in the manifest of the failed revision {} of {title}. {operation} of that release can delete it.",
            owner.format_title(),
            release.latest.metadata.revision,
        );
        let finding = Finding::from_object(Rule::Takeover, action, object, message);
        Some(if release.deployed.is_some() {
            finding.with_advice(format!(
                "To keep the object, remove it from the chart of {title} and upgrade that release"
            ))
        } else {
            finding.with_suggestion(
                "To remove the failed release and keep all its objects, delete its release Secrets",
                command::build_delete_release_secrets(&release.storage_namespace, &release.id.name),
            )
        })
    }

    /// Returns an existing owner of `object`, other than `release`, that cannot share it with a Helm release.
    fn find_rival_owner(&self, object: &Object<'_>, release: &ReleaseId) -> Option<OwnershipClaim<'_>> {
        let helm_definition = self.policy.settings.list_tools().find(|definition| definition.tool == helm::TOOL)?;
        let release_id = release.to_owner_id();
        list_claims(object, self.policy.settings).into_iter().find(|claim| {
            claim.id != release_id
                && (claim.definition.tool == helm::TOOL || claim.definition.conflicts_with(helm_definition))
                && self.resolver.get_owner_status(claim, object) != OwnerStatus::Absent
        })
    }

    /// Returns the objects in the settled revisions of `releases`, sorted by object and without duplicates.
    fn collect_listings<'a>(&self, releases: &'a ReleaseIndex, inventory: &'a ObjectStore) -> Vec<ManifestListing<'a>> {
        let mut listings = Vec::new();
        let mut resolved_kinds = BTreeMap::new();
        for release in releases.iter() {
            let Some(revision) = release.get_stable_revision() else { continue };
            for entry in &revision.objects {
                let (api_version, is_namespaced) = *resolved_kinds
                    .entry((&entry.api_version, &entry.kind))
                    .or_insert_with(|| self.resolve_kind(entry, inventory));
                let namespace = if is_namespaced { &entry.namespace } else { "" };
                let key = [entry.group(), &entry.kind, namespace, &entry.name];
                listings.push(ManifestListing { key, release: &release.id, api_version });
            }
        }
        listings.sort_unstable();
        listings.dedup_by(|left, right| left.key == right.key && left.release == right.release);
        listings
    }

    /// Returns the API version at which to read `entry`, and whether its kind is namespaced. An old manifest may name a
    /// version that is no longer served.
    fn resolve_kind<'a>(&self, entry: &'a ManifestEntry, inventory: &'a ObjectStore) -> (&'a str, bool) {
        if let Some(kind_index) = inventory.get_index(&format_qualified_kind(entry.group(), &entry.kind)) {
            return (&kind_index.kind.api_version, kind_index.kind.namespaced);
        }
        let served = self.source.get_serving_status(&entry.api_version, &entry.kind);
        (&entry.api_version, served != ServingStatus::Yes { namespaced: false })
    }

    /// Reads the object `name` from `cluster`, and compares it with the `releases` that list it.
    fn fetch_and_check(
        &self,
        cluster: &dyn Cluster,
        api_version: &str,
        name: &ObjectName,
        releases: &[&ReleaseId],
    ) -> Option<Finding> {
        let json = match (cluster.get(&GetQuery::from_name(api_version, name, &[])), releases) {
            (LookupResult::Found(json), _) => json,
            (LookupResult::NotFound(NotFoundReason::Kind), _) => return None,
            (LookupResult::NotFound(_), [release]) => return self.report_missing_object(api_version, name, release),
            (_, [_]) => return None,
            // Several manifests list the object, which is a fault whatever its state.
            _ => build_stub_object(api_version, name),
        };
        self.check_object(&Object::parse(&json).ok()?, releases)
    }

    /// Compares `object` with `releases`, which are those whose deployed manifest lists it.
    pub fn check_object(&self, object: &Object<'_>, releases: &[&ReleaseId]) -> Option<Finding> {
        let annotated_release = ReleaseId::from_ownership_metadata(object);
        let release = match releases {
            [] => return None,
            [release] if annotated_release.as_ref() == Some(release) => return self.check_hand_over(object, release),
            [release] => release,
            _ => return self.report_shared_object(object, releases, annotated_release.as_ref()),
        };
        let has_helm_definition = self.policy.settings.list_tools().any(|definition| definition.tool == helm::TOOL);
        if !has_helm_definition || self.policy.allows_hand_over(object, &release.to_owner_id(), NONE) {
            return None;
        }
        match self.find_rival_owner(object, release) {
            Some(owner) => self.report_other_owner(object, release, &owner),
            None => self.report_missing_metadata(object, release),
        }
    }

    /// Returns the finding for an object that `release` lists and that does not exist.
    fn report_missing_object(&self, api_version: &str, name: &ObjectName, release: &ReleaseId) -> Option<Finding> {
        // Jobs and Pods complete, and are then cleaned up.
        if matches!((&*name.group, &*name.kind), ("batch", "Job") | ("", "Pod")) {
            return None;
        }
        let json = build_stub_object(api_version, name);
        let action = self.policy.get_plugin_action(PluginRule::ObjectMissing, &Object::parse(&json).ok()?)?;
        let message = format!("{name} is in the manifest of {}, and does not exist.", release.to_display_name());
        let finding = Finding::from_name(PluginRule::ObjectMissing, action, name.clone(), message);
        let finding = Finding { owners: vec![sanitize_text(&release.to_owner_id())], ..finding };
        Some(finding.with_advice("To recreate it, upgrade the release. If it is not needed, remove it from the chart"))
    }

    /// Returns a finding if `object` was handed over to another tool while `release` still lists it. Argo CD and Flux
    /// leave Helm's metadata on the objects that they adopt.
    fn check_hand_over(&self, object: &Object<'_>, release: &ReleaseId) -> Option<Finding> {
        let claims = list_claims(object, self.policy.settings);
        let helm_claim = claims.iter().find(|claim| claim.definition.tool == helm::TOOL)?;
        let is_new_owner = |claim: &&OwnershipClaim<'_>| {
            claim.definition.conflicts_with(helm_claim.definition)
                && self.policy.allows_hand_over(object, &helm_claim.id, &claim.id)
                && self.resolver.get_owner_status(claim, object) != OwnerStatus::Absent
        };
        self.report_other_owner(object, release, claims.iter().find(is_new_owner)?)
    }

    /// Returns the finding for an object that several `releases` list. Its annotations name `annotated_release`.
    fn report_shared_object(
        &self,
        object: &Object<'_>,
        releases: &[&ReleaseId],
        annotated_release: Option<&ReleaseId>,
    ) -> Option<Finding> {
        let mut is_handed_over = false;
        let mut annotation_clause = String::new();
        if let Some(owner) = annotated_release {
            is_handed_over = releases.iter().all(|release| {
                *release == owner || self.policy.allows_hand_over(object, &release.to_owner_id(), &owner.to_owner_id())
            });
            annotation_clause = format!("; its ownership annotations name {}", sanitize_text(&owner.to_string()));
        }
        let action = self.get_takeover_action(object, is_handed_over)?;
        let name = ObjectName::from_object(object);
        let message = format!(
            "{name} is in the manifests of the Helm releases {}{annotation_clause}. An upgrade of either overwrites the other's version. Before Helm 4.3, an uninstall of either deletes it.",
            format_name_list(releases.iter().map(ToString::to_string), 5),
        );
        let advice =
            "To keep it in one release, run this command, then remove it from the other chart and upgrade that release";
        Some(
            Finding::from_object(Rule::Takeover, action, object, message)
                .with_suggestion(advice, build_keep_command(&name)),
        )
    }

    /// Returns the finding for an object that `release` lists and that belongs to `owner`.
    fn report_other_owner(
        &self,
        object: &Object<'_>,
        release: &ReleaseId,
        owner: &OwnershipClaim<'_>,
    ) -> Option<Finding> {
        let name = ObjectName::from_object(object);
        // If another tool owns the object, the write that removed Helm's metadata was the clean-up of a migration.
        let is_intended = owner.definition.tool != helm::TOOL
            || self.policy.allows_hand_over(object, &release.to_owner_id(), &owner.id);
        let action = self.get_takeover_action(object, is_intended)?;
        // Helm 4.3 skips an object unless its Helm metadata names the release.
        let version_clause = if release.list_missing_metadata(object).is_empty() { "" } else { " by Helm before 4.3" };
        let release = release.to_display_name();
        let owner = owner.format_title();
        let message = format!(
            "{name} belongs to {owner}, and is in the manifest of {release}. An upgrade of that release overwrites it, and an uninstall{version_clause} deletes it."
        );
        let advice = format!(
            "To keep it with {owner}, run this command, then remove it from the chart of {release} and upgrade that release"
        );
        Some(
            Finding::from_object(Rule::Takeover, action, object, message)
                .with_suggestion(advice, build_keep_command(&name)),
        )
    }

    /// Returns the action of `takeover`, or `Warn` if the change of owner `is_intended`. It is then legitimate, but
    /// incomplete while the previous release lists `object`.
    fn get_takeover_action(&self, object: &Object<'_>, is_intended: bool) -> Option<Action> {
        let action = self.policy.get_action(Rule::Takeover, Rule::Takeover.default_action(), object)?;
        Some(if is_intended { Action::Warn } else { action })
    }

    /// Returns the finding for an object that `release` lists and that lacks its ownership label or annotations.
    fn report_missing_metadata(&self, object: &Object<'_>, release: &ReleaseId) -> Option<Finding> {
        let missing_metadata = release.list_missing_metadata(object);
        // A user who turns `helm-disowned` off allows operators to change the label, so that alone is not reported.
        let lacks_only_label = matches!(&missing_metadata[..], [entry] if entry.starts_with(MANAGED_BY_LABEL));
        if lacks_only_label && self.policy.get_action(Rule::HelmDisowned, Action::Warn, object).is_none() {
            return None;
        }
        let rule = Rule::HelmMarkersMissing;
        let action = self.policy.get_action(rule, rule.default_action(), object)?;
        let name = ObjectName::from_object(object);
        let message = format!(
            "{name} is in the manifest of {} and lacks {}, so Helm can fail with \"invalid ownership metadata\".",
            release.to_display_name(),
            missing_metadata.join(" and "),
        );
        Some(
            Finding::from_object(rule, action, object, message)
                .with_repair("To restore the ownership metadata", command::build_helm_ownership_patch(&name, release)),
        )
    }
}

/// Returns the objects that only the failed latest revision of `release` lists, and that its uninstall would delete.
pub fn list_failed_entries(release: &Release) -> Vec<&ManifestEntry> {
    if release.latest.metadata.status != "failed" {
        return Vec::new();
    }
    let deployed_entries = release.deployed.iter().flat_map(|revision| &revision.objects);
    let deployed_names: BTreeSet<ObjectName> = deployed_entries.map(ManifestEntry::to_object_name).collect();
    let deleted_entries = release.latest.objects.iter().filter(|entry| !entry.is_retained_on_uninstall());
    deleted_entries.filter(|entry| !deployed_names.contains(&entry.to_object_name())).collect()
}

/// Returns the command after which an upgrade that drops the object `name` from its manifest does not delete it.
fn build_keep_command(name: &ObjectName) -> String {
    format!("{} --overwrite {RESOURCE_POLICY_ANNOTATION}=keep", command::build_kubectl("annotate", &[name]))
}
