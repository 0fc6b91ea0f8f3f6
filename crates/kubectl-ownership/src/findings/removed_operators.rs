//! The rule `operator-removed`: custom resources whose operator a Helm release once ran, and which nothing runs now.
//!
//! The evidence is a manifest of the release that installed the CRD: it lists workloads, and none of them exists. A
//! chart with only CRDs has no such manifest, and neither has a release that was uninstalled without its history.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use ownership_guard::helm::{ManifestEntry, RELEASE_SECRET_PREFIX, Release, ReleaseId, ReleaseIndex, ReleaseSecret};
use ownership_guard::kubernetes::find_built_in_kind;
use ownership_guard::text::{format_name_list, quote_shell_argument, sanitize_text};
use ownership_guard::{Action, Cluster, GetQuery, Json, LookupResult, Object, ObjectName, PluginRule};
use serde_json::Value;

use super::{Finding, PolicyContext};
use crate::source::{Kind, ObjectStore, Source};

/// The kinds in the group `apps` that can run an operator.
const WORKLOAD_KINDS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];
/// The label that identifies an application across releases and tools.
const APPLICATION_LABEL: &str = "app.kubernetes.io/name";
/// The finalizers that the garbage collector removes without an operator.
const BUILT_IN_FINALIZERS: [&str; 2] = ["foregroundDeletion", "orphan"];
/// The number of revisions that are searched for workloads. It is Helm's default for `--history-max`.
const MAX_REVISIONS: usize = 10;
const MAX_NAMES: usize = 3;

/// Finds the custom kinds whose operator has been removed.
pub(super) struct OperatorSearch<'a> {
    source: &'a dyn Source,
    /// Answers gets from `inventory` where it can.
    cluster: &'a dyn Cluster,
    kinds: &'a [Kind],
    inventory: &'a ObjectStore,
    installed_releases: &'a ReleaseIndex,
    uninstalled_releases: OnceCell<ReleaseIndex>,
    /// The workloads of all namespaces, or `None` if a list has failed.
    workloads: OnceCell<Option<Rc<ObjectStore>>>,
}

/// What one release shows about the operator of its CRDs.
enum OperatorStatus {
    /// One of its workloads exists, or that cannot be ruled out.
    MayRun,
    /// No stored revision lists a workload.
    NeverIncluded,
    /// None of these workloads exists. They are those of the newest revision that lists any.
    Removed(Vec<ManifestEntry>),
}

/// Returns whether `object` is the Secret of a revision that is no longer deployed, whose manifest this rule may read.
pub fn is_release_history(object: &Object<'_>) -> bool {
    has_release_status(object, "superseded") || has_release_status(object, "uninstalled")
}

/// Returns whether `object` is named and labelled as a release Secret with `status`. A listed Secret has no `type`.
fn has_release_status(object: &Object<'_>, status: &str) -> bool {
    object.has_kind("Secret")
        && object.name.starts_with(RELEASE_SECRET_PREFIX)
        && object.labels.get("status").as_deref() == Some(status)
}

fn is_workload(group: &str, kind: &str) -> bool {
    group == "apps" && WORKLOAD_KINDS.contains(&kind)
}

impl<'a> OperatorSearch<'a> {
    pub fn new(
        source: &'a dyn Source,
        cluster: &'a dyn Cluster,
        kinds: &'a [Kind],
        inventory: &'a ObjectStore,
        installed_releases: &'a ReleaseIndex,
    ) -> Self {
        let (uninstalled_releases, workloads) = Default::default();
        OperatorSearch { source, cluster, kinds, inventory, installed_releases, uninstalled_releases, workloads }
    }

    /// Returns one finding for each kind that has no operator, and an object for which `is_in_scope` returns true.
    pub fn check_kinds(&self, policy: &PolicyContext<'_>, is_in_scope: &dyn Fn(&Object<'_>) -> bool) -> Vec<Finding> {
        let action = policy.plugin_actions.get_action(PluginRule::OperatorRemoved);
        let mut findings: Vec<Finding> = Vec::new();
        if action == Action::Off {
            return findings;
        }
        for kind in self.kinds.iter().filter(|kind| find_built_in_kind(kind.group(), &kind.kind).is_none()) {
            let Some(index) = self.inventory.get_index(&kind.qualified_name()) else { continue };
            // A terminating object counts, because it is the one that a finalizer already blocks.
            let mut instances = index
                .objects()
                .filter(|object| is_in_scope(object) && !policy.settings.is_exempt(&policy.writer, object))
                .peekable();
            if instances.peek().is_some()
                && let Some((release, workloads)) = self.find_removed_operator(kind)
            {
                let cause = self.describe_removal(release, &workloads);
                findings.extend(build_finding(action, kind, instances, release, &cause));
            }
        }
        findings
    }

    /// Returns a release that installed the CRD of `kind`, with its removed workloads. Returns `None` if another such
    /// release may still run an operator.
    fn find_removed_operator(&self, kind: &Kind) -> Option<(&Release, Vec<ManifestEntry>)> {
        let crd_name = format!("{}.{}", kind.plural, kind.group());
        let crd_name = ObjectName::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", &crd_name);
        let annotated_release = self.inventory.find(&crd_name).as_ref().and_then(ReleaseId::from_ownership_metadata);
        let uninstalled_releases = self.uninstalled_releases.get_or_init(|| self.index_uninstalled_releases());
        let mut removed = None;
        for release in self.installed_releases.iter().chain(uninstalled_releases.iter()) {
            let revision = release.get_current_revision();
            if annotated_release.as_ref() != Some(&release.id)
                && !revision.details.crd_names.contains(&crd_name.name)
                && revision.find_entry(&crd_name).is_none()
            {
                continue;
            }
            match self.get_operator_status(release) {
                OperatorStatus::MayRun => return None,
                OperatorStatus::NeverIncluded => {}
                OperatorStatus::Removed(workloads) => removed = Some((release, workloads)),
            }
        }
        removed
    }

    /// Returns the releases that were uninstalled with `--keep-history`, as they were when they were last deployed.
    fn index_uninstalled_releases(&self) -> ReleaseIndex {
        let mut releases = ReleaseIndex::default();
        let secrets = self.inventory.get_index("Secret").into_iter().flat_map(|index| index.objects());
        for secret in secrets.filter(|secret| has_release_status(secret, "uninstalled")) {
            let Some(json) = self.get_release_secret(&ObjectName::from_object(&secret)).into_option() else { continue };
            let Ok(mut secret) = serde_json::from_slice::<Value>(&json) else { continue };
            // A `ReleaseIndex` yields no release whose status is `uninstalled`.
            secret["metadata"]["labels"]["status"] = "deployed".into();
            if let Ok(secret) = Object::parse(secret.to_string().as_bytes())
                && ReleaseSecret::decode(secret.json).is_ok_and(|decoded| self.is_uninstalled(&decoded.release))
            {
                releases.add(&secret);
            }
        }
        releases
    }

    fn is_uninstalled(&self, release: &ReleaseId) -> bool {
        self.installed_releases.get(release).is_none()
    }

    fn get_release_secret(&self, name: &ObjectName) -> LookupResult<Vec<u8>> {
        self.source.get(&GetQuery::from_name("v1", name, &["data.release"]))
    }

    fn get_operator_status(&self, release: &Release) -> OperatorStatus {
        let Some(revision) = release.get_stable_revision() else { return OperatorStatus::MayRun };
        if self.may_have_workload(&revision.objects) {
            return OperatorStatus::MayRun;
        }
        match self.read_last_workloads(release, revision.metadata.revision) {
            Some(workloads) if workloads.is_empty() => OperatorStatus::NeverIncluded,
            Some(workloads) if !self.may_have_workload(&workloads) && !self.may_have_successor(&workloads) => {
                OperatorStatus::Removed(workloads)
            }
            _ => OperatorStatus::MayRun,
        }
    }

    /// Returns whether a workload among `entries` exists or cannot be read.
    fn may_have_workload(&self, entries: &[ManifestEntry]) -> bool {
        entries.iter().filter(|entry| is_workload(entry.group(), &entry.kind)).any(|entry| {
            let result = self.cluster.get(&GetQuery::from_name("apps/v1", &entry.to_object_name(), &[]));
            !matches!(result, LookupResult::NotFound(_))
        })
    }

    /// Returns the workloads, with their labels, of the newest revision up to `last_revision` that lists any. Returns
    /// `None` if a revision cannot be read.
    fn read_last_workloads(&self, release: &Release, last_revision: u64) -> Option<Vec<ManifestEntry>> {
        for revision in (1..=last_revision).rev().take(MAX_REVISIONS) {
            let json = match self.get_release_secret(&release.get_secret_name(revision)) {
                LookupResult::Found(json) => json,
                LookupResult::NotFound(_) => break,
                LookupResult::Error(_) => return None,
            };
            let (_, mut manifest) = ReleaseSecret::decode(Json::parse(&json)?).ok()?.into_parsed_manifest();
            if manifest.unparsed_document_count > 0 {
                return None;
            }
            manifest.entries.retain(|entry| is_workload(entry.group(), &entry.kind));
            if !manifest.entries.is_empty() {
                return Some(manifest.entries);
            }
        }
        Some(Vec::new())
    }

    /// Returns whether a workload in any namespace has the name or the application label of one of `removed`, as it
    /// does when the operator has moved to another release or tool. Also returns true if that cannot be determined.
    fn may_have_successor(&self, removed: &[ManifestEntry]) -> bool {
        let Some(store) = self.workloads.get_or_init(|| self.list_workloads()) else { return true };
        let indexes = store.indexes().filter(|index| is_workload(index.kind.group(), &index.kind.kind));
        for workload in indexes.flat_map(|index| index.objects()) {
            let application = workload.labels.get(APPLICATION_LABEL);
            let is_same_application =
                |(key, value): &(String, String)| key == APPLICATION_LABEL && application.as_deref() == Some(value);
            if removed.iter().any(|entry| entry.name == workload.name || entry.labels.iter().any(is_same_application)) {
                return true;
            }
        }
        false
    }

    fn list_workloads(&self) -> Option<Rc<ObjectStore>> {
        let kinds: Vec<Kind> =
            self.kinds.iter().filter(|kind| is_workload(kind.group(), &kind.kind)).cloned().collect();
        let store = self.source.list_objects(&kinds, None).ok()?;
        kinds.iter().all(|kind| store.get_index(&kind.qualified_name()).is_some()).then_some(store)
    }

    /// Returns the predicate of a sentence about `release`, which says what has happened to its `workloads`.
    fn describe_removal(&self, release: &Release, workloads: &[ManifestEntry]) -> String {
        let names = format_name_list(workloads.iter().map(|entry| entry.to_object_name().to_string()), MAX_NAMES);
        let revision = release.get_current_revision();
        if self.is_uninstalled(&release.id) {
            format!("was uninstalled with {names}")
        } else if revision.objects.iter().any(|entry| is_workload(entry.group(), &entry.kind)) {
            format!("is missing {names}")
        } else {
            format!("no longer lists {names}")
        }
    }
}

/// Returns the finding for all `instances` of `kind`. It is on the first instance that has a finalizer, if any has one.
fn build_finding<'a>(
    action: Action,
    kind: &Kind,
    instances: impl Iterator<Item = Object<'a>>,
    release: &Release,
    cause: &str,
) -> Option<Finding> {
    let mut names: Vec<ObjectName> = Vec::new();
    let mut finalizers: BTreeSet<Cow<'a, str>> = BTreeSet::new();
    let mut first_blocked = None;
    for instance in instances {
        let name = ObjectName::from_object(&instance);
        for finalizer in instance.json.get_items_at(&["metadata", "finalizers"]).filter_map(Json::as_text) {
            if !BUILT_IN_FINALIZERS.contains(&&*finalizer) {
                first_blocked.get_or_insert_with(|| name.clone());
                finalizers.insert(finalizer);
            }
        }
        names.push(name);
    }
    let mut message = format!(
        "No operator reconciles {}: {} installed the CRD, and {cause}.",
        format_name_list(names.iter().map(ToString::to_string), MAX_NAMES),
        release.id.to_display_name(),
    );
    if !finalizers.is_empty() {
        let finalizers = format_name_list(finalizers.iter(), MAX_NAMES);
        message.push_str(&format!(" A delete would not complete, because nothing removes {finalizers}."));
    }
    let subject = first_blocked.or_else(|| names.into_iter().next())?;
    let resource = quote_shell_argument(&sanitize_text(&format!("{}.{}", kind.plural, kind.group())));
    let finding = Finding::from_name(PluginRule::OperatorRemoved, action, subject, message)
        .with_advice("To keep these objects, or to delete them with their cleanup, install the operator again")
        .with_suggestion("To list all of them", format!("kubectl get {resource} -A"));
    Some(finding)
}
