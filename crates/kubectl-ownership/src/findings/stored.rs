//! Evaluates the objects that are stored in a cluster or a dump.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use ownership_guard::helm::{NAMESPACE_ANNOTATION, Release, ReleaseIndex};
use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::rules::Rule;
use ownership_guard::{
    Cluster, GetQuery, HelmOperator, LookupResult, Object, ObjectName, OwnerResolver, PluginRule, Settings,
    evaluate_stored_object, list_placements,
};

use super::leftovers::{ReleasesById, check_leftover};
use super::manifests::{ManifestComparison, merge_findings};
use super::removed_operators::OperatorSearch;
use super::stale_consents::check_consents;
use super::{Finding, PolicyContext, UncheckedNotes, blocked_owners, build_stub_object, stuck_releases};
use crate::input::create_progress_bar;
use crate::source::{CachingCluster, Kind, ObjectStore, Source, get_api_version};

/// The garbage collector deletes the dependents of a deleted owner within this time.
const GARBAGE_COLLECTION_DELAY: Duration = Duration::from_secs(3);

/// All objects and Helm releases that can be listed in one namespace, or in the whole cluster.
pub struct ClusterSnapshot<'a> {
    pub source: &'a dyn Source,
    /// The namespace that was listed, or `None` for all.
    pub namespace: Option<&'a str>,
    pub kinds: Vec<Kind>,
    pub inventory: Rc<ObjectStore>,
    pub releases: Rc<ReleaseIndex>,
}

/// The result of [`ClusterSnapshot::scan_objects`].
#[derive(Default)]
pub struct ScanResult {
    pub findings: Vec<Finding>,
    /// The number of evaluated objects.
    pub object_count: usize,
    /// Descriptions of what could not be evaluated.
    pub notes: Vec<String>,
}

impl<'a> ClusterSnapshot<'a> {
    /// Lists every kind except events. Fails if a live cluster allows no list at all.
    pub fn new(source: &'a dyn Source, namespace: Option<&'a str>) -> Result<Self> {
        let mut kinds = source.list_kinds()?;
        kinds.retain(|kind| !kind.is_event());
        let inventory = source.list_objects(&kinds, namespace)?;
        ensure!(
            !source.is_live() || inventory.indexes().next().is_some(),
            "no kind could be listed: {}",
            source.describe_lookup_errors()?.join("; ")
        );
        Ok(ClusterSnapshot { source, namespace, kinds, inventory, releases: source.list_releases(None, namespace)? })
    }

    /// Returns a cluster that answers lookups from the snapshot where it can, and otherwise from the source.
    pub fn build_cluster(&self) -> CachingCluster<'_> {
        CachingCluster::with_store(self.source, &self.inventory, self.namespace)
    }

    /// Evaluates the objects for which `is_selected` returns true, and all releases.
    pub fn scan_objects(&self, policy: &PolicyContext<'_>, is_selected: &dyn Fn(&Object<'_>) -> bool) -> ScanResult {
        let cluster = self.build_cluster();
        let resolver = OwnerResolver::unbounded(&cluster, policy.settings);
        let releases: ReleasesById<'_> =
            self.releases.iter().map(|release| (release.id.to_string(), release)).collect();
        let is_in_scope = |object: &Object<'_>| {
            self.namespace.is_none_or(|namespace| belongs_to_namespace(object, namespace, policy))
                && is_selected(object)
        };

        let mut findings = Vec::new();
        let mut object_count = 0;
        let mut unchecked = UncheckedNotes::default();
        let mut possible_orphans = Vec::new();
        let progress_bar = create_progress_bar(None, "{human_pos} objects evaluated");
        for object in progress_bar.wrap_iter(self.inventory.objects().filter(is_in_scope)) {
            object_count += 1;
            let object_findings = check_object(&object, policy, &resolver, &releases, &mut unchecked);
            if self.source.is_live() && object_findings.iter().any(reports_missing_owner) {
                possible_orphans.push((get_api_version(&object), ObjectName::from_object(&object)));
            } else {
                findings.extend(object_findings);
            }
        }
        findings.extend(recheck_orphans(self.source, policy, &possible_orphans));

        let comparison = ManifestComparison { source: self.source, policy, resolver: &resolver };
        let manifest_findings = comparison.check_releases(&self.releases, &self.inventory, &cluster, self.namespace);
        merge_findings(&mut findings, manifest_findings);
        let operators = OperatorSearch::new(self.source, &cluster, &self.kinds, &self.inventory, &self.releases);
        findings.extend(operators.check_kinds(policy, &is_in_scope));
        deduplicate_by_cause(&mut findings, policy.settings);
        for finding in &mut findings {
            if finding.rule != PluginRule::OwnerBlocked
                && let Some(object) = self.inventory.find(finding.object())
            {
                finding.owners = policy.list_owner_ids(&object);
            }
        }
        for release in self.releases.iter() {
            if self
                .namespace
                .is_none_or(|namespace| release.storage_namespace == namespace || release.id.namespace == namespace)
            {
                findings.extend(check_stuck_release(release, policy, &resolver));
            }
        }
        let notes = self.releases.format_unreadable_warning().into_iter().chain(unchecked.format_note()).collect();
        ScanResult { findings, object_count, notes }
    }
}

fn reports_missing_owner(finding: &Finding) -> bool {
    finding.rule == Rule::OwnerNotFound || finding.rule == PluginRule::Leftover
}

/// Returns the findings of the policy's rules and of the plugin's on the stored `object`.
pub fn check_object(
    object: &Object<'_>,
    policy: &PolicyContext<'_>,
    resolver: &OwnerResolver<'_>,
    releases: &ReleasesById<'_>,
    unchecked: &mut UncheckedNotes,
) -> Vec<Finding> {
    let result = evaluate_stored_object(object, resolver);
    unchecked.add_audit(&result.audit);
    let mut findings = Finding::from_diagnostics(&result.diagnostics);
    findings.extend(check_leftover(object, policy, resolver, releases));
    findings.extend(check_consents(object, policy, resolver));
    findings.extend(blocked_owners::check_status(object, policy));
    findings
}

/// Returns the `release-stuck` finding on `release`, with its configured action.
fn check_stuck_release(release: &Release, policy: &PolicyContext<'_>, resolver: &OwnerResolver<'_>) -> Option<Finding> {
    let mut finding = stuck_releases::check_release(release, resolver)?;
    let secret_json = build_stub_object("v1", finding.object());
    finding.action = policy.get_plugin_action(PluginRule::ReleaseStuck, &Object::parse(&secret_json).ok()?)?;
    Some(finding)
}

/// Keeps one finding per rule and cause. Of several resources that share a release, it is the finding on the resource
/// whose kind comes first in the settings.
fn deduplicate_by_cause(findings: &mut Vec<Finding>, settings: &Settings<'_>) {
    findings.sort_by_cached_key(|finding| {
        finding.cause()?;
        let kind = format_qualified_kind(&finding.object().group, &finding.object().kind);
        settings.list_release_kinds().position(|definition| definition.kind == kind)
    });
    let mut seen_causes = BTreeSet::new();
    findings.retain(|finding| finding.cause().is_none_or(|cause| seen_causes.insert((finding.rule, cause.to_owned()))));
}

/// Returns whether `object` is in `namespace`. A cluster-scoped object and a release resource also belong to the
/// namespace of their release.
pub fn belongs_to_namespace(object: &Object<'_>, namespace: &str, policy: &PolicyContext<'_>) -> bool {
    if !object.namespace.is_empty() {
        return object.namespace == namespace || installs_into_namespace(object, namespace, policy.settings);
    }
    (object.has_kind("Namespace") && object.name == namespace)
        || object.annotations.get(NAMESPACE_ANNOTATION).is_some_and(|value| value == namespace)
        || HelmOperator::from_object(object, policy.settings)
            .and_then(|operator| operator.release)
            .is_some_and(|release| release.namespace == namespace)
}

/// Returns whether `object` is a resource that installs a Helm release into `namespace`.
fn installs_into_namespace(object: &Object<'_>, namespace: &str, settings: &Settings<'_>) -> bool {
    if !settings
        .list_release_kinds()
        .any(|definition| object.has_kind(definition.kind) && definition.identifies_helm_release())
    {
        return false;
    }
    list_placements(object, settings)
        .into_iter()
        .flatten()
        .any(|(part, value)| part == "namespace" && value == namespace)
}

/// Reads each of `candidates`, an API version and a name, again after a delay and returns its findings.
///
/// The lists are not a consistent snapshot: an owner may be newer than its list, and a dependent may be about to be
/// garbage-collected.
fn recheck_orphans(
    source: &dyn Source,
    policy: &PolicyContext<'_>,
    candidates: &[(String, ObjectName)],
) -> Vec<Finding> {
    if !candidates.is_empty() {
        std::thread::sleep(GARBAGE_COLLECTION_DELAY);
    }
    let cluster = CachingCluster::new(source);
    let resolver = OwnerResolver::unbounded(&cluster, policy.settings);
    let mut findings = Vec::new();
    for (api_version, name) in candidates {
        if let LookupResult::Found(json) = Cluster::get(source, &GetQuery::from_name(api_version, name, &[]))
            && let Ok(object) = Object::parse(&json)
        {
            findings.extend(check_object(
                &object,
                policy,
                &resolver,
                &ReleasesById::new(),
                &mut UncheckedNotes::default(),
            ));
        }
    }
    findings
}
