//! Fires when a CRD is replaced by an older one.
//!
//! Needs lookups: for Helm's release Secret.
//!
//! This happens when two charts or directories ship the same CRD. The API server then drops the fields that the older
//! schema lacks from each object of the kind, the next time that the object is written. A CRD counts as older in these
//! cases:
//!
//! - a [label or annotation with its version](settings.md#versionmarkers) decreases;
//! - its highest served API version decreases;
//! - it has no such label, the CRD has an owner, and its schema loses properties and gains none.
//!
//! An owner's rollback of its own CRD only warns. That is a write which keeps the owner, from the same field manager
//! that wrote the spec before. A CRD without ownership metadata belongs to the HelmRelease in its labels, to its
//! controller, or to the only Application that lists it.
//!
//! Example: downgrade-by-other-kustomization
//!
//! **Remediation.** Disable the CRDs in the chart or the directory that has the older copy, or run the printed command.

use std::cmp::Ordering;

use super::match_field_updates;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::MarkerKey;
use crate::domain::requirements::{KindRead, MatchPredicate, Operation, WriteSelector};
use crate::domain::transition::{Transition, format_id};
use crate::expr::{ObjectView, render_template};
use crate::impact::Impact;
use crate::model::crd::Crd;
use crate::model::crd_comparison::{Downgrade, detect_downgrade};
use crate::model::helm;
use crate::model::object::Object;
use crate::model::version::parse_release_rank;
use crate::ownership::claims::{OwnershipClaim, find_tool_claim, list_claims};
use crate::ownership::resolver;
use crate::settings::Settings;
use crate::util::json::JsonReader;
use crate::util::limits;
use crate::util::text::{format_count, sanitize_text};

/// The lookup of a stored CRD with its versions and their schemas.
const CRD_VERSIONS: KindRead<'static> =
    KindRead::get(Crd::LIST_QUERY.api_version, Crd::LIST_QUERY.kind, &["spec.versions"]);

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let (old, new) = change.as_update()?;
    if !old.has_kind(Crd::KIND) {
        return None;
    }
    let version_change = compare_version_markers(change.settings, old, new);
    let is_marker_downgrade = version_change.as_ref().is_some_and(|versions| versions.ordering.is_lt());
    let downgrade = match version_change {
        Some(VersionMarkerChange { from, to, .. }) if is_marker_downgrade => {
            Downgrade { from, to, removed_properties: None }
        }
        Some(versions) => find_spec_downgrade(change, versions.ordering.is_ne())?,
        None => find_spec_downgrade(change, false)?,
    };
    let owner = find_crd_owner(change, old);
    // Removed schema properties count as a downgrade only if the CRD has an owner.
    if downgrade.removed_properties.is_some() && owner.is_none() {
        return None;
    }
    let is_owner_rollback =
        owner.is_some() && owner == find_crd_owner(change, new) && is_same_spec_manager(change, old, new);
    if is_owner_rollback && is_marker_downgrade && is_reported_at_release_secret(change) {
        return None;
    }
    let from = format_id("version", &downgrade.from);
    let mut to = format_id("version", &downgrade.to);
    // Stored hand-overs may name the same version on both sides, and must remain valid.
    if from == to && !change.allows_transition(&Transition::new(&from, &to)) {
        to = "version:older".to_owned();
    }
    Some(Violation {
        downgrade_reason: is_owner_rollback.then_some("it is the owner's own rollback"),
        // A failed Helm operation would roll back or uninstall, and so delete a CRD that is part of the release.
        may_fail_helm_operation: find_tool_claim(change.new_claims(), helm::TOOL).is_none(),
        ..Violation::new(downgrade).with_transition(&from, &to)
    })
}

/// The values of a version label or annotation on the old and the new CRD.
struct VersionMarkerChange {
    from: String,
    to: String,
    /// The order of `to` relative to `from`.
    ordering: Ordering,
}

/// Compares the first entry of `versionMarkers` that has a valid version on both `old` and `new`.
fn compare_version_markers(settings: &Settings<'_>, old: &Object<'_>, new: &Object<'_>) -> Option<VersionMarkerChange> {
    for marker in settings.list_version_markers() {
        if let Some(from) = old.get_label_or_annotation(marker.key)
            && let Some(to) = new.get_label_or_annotation(marker.key)
            && let Some(old_rank) = parse_release_rank(&from)
            && let Some(new_rank) = parse_release_rank(&to)
        {
            let ordering = new_rank.cmp(&old_rank);
            return Some(VersionMarkerChange { from: from.into_owned(), to: to.into_owned(), ordering });
        }
    }
    None
}

/// Returns whether `change` is part of a pending Helm operation, whose release Secret has already been evaluated. A
/// chart may have dozens of CRDs, and that evaluation reports all their version downgrades in one line.
fn is_reported_at_release_secret(change: &ObjectChange<'_>) -> bool {
    let claims = change.old_claims();
    if change.get_pending_operation().is_some() {
        return false;
    }
    let Some(helm_claim) = find_tool_claim(claims, helm::TOOL) else { return false };
    change
        .resolver
        .find_release(helm_claim, claims)
        .into_option()
        .is_some_and(|revision| revision.metadata.is_pending())
}

/// Compares the `spec` of the old and the new CRD, and returns the downgrade if the new one is older.
/// `has_version_change` is whether a version label or annotation differs between them.
fn find_spec_downgrade(change: &ObjectChange<'_>, has_version_change: bool) -> Option<Downgrade> {
    let (old, new) = change.as_update()?;
    let Some(operation) = change.get_pending_operation() else {
        return detect_downgrade(old.create_reader(), new.create_reader(), has_version_change);
    };
    // CRDs are large, so the release's own are skipped. They could only cause a warning, which their update returns.
    if change.old_claims().iter().any(|claim| claim.id == operation.release.to_owner_id()) {
        return None;
    }
    let name = change.get_name();
    let stored = change.lookups.get_object(CRD_VERSIONS.api_version, &name, CRD_VERSIONS.fields).into_option()?;
    let mut remaining_bytes = limits::MAX_MANIFEST_YAML_BYTES;
    let body = operation.revision.parse_entry_body(operation.revision.find_entry(&name)?, &mut remaining_bytes)?;
    detect_downgrade(stored.to_object().create_reader(), JsonReader::new(body.as_bytes()), has_version_change)
}

/// Returns an identifier for the owner of `crd`. The sources are, in order: its first ownership claim, the labels of a
/// tool that drives Helm, its controller reference, and the only inventory that lists it.
fn find_crd_owner(change: &ObjectChange<'_>, crd: &Object<'_>) -> Option<String> {
    let settings = change.settings;
    if let Some(claim) = list_claims(crd, settings).into_iter().next() {
        return Some(claim.id);
    }
    // A CRD from a chart's crds/ directory gets the HelmRelease's labels without Helm's ownership annotations.
    for tool in settings.list_tools().filter(|tool| tool.requires.is_some()) {
        if let Some(template) = tool.identity.first()
            && let Some(identity) = render_template(template, ObjectView::new(crd).scope())
        {
            return Some(OwnershipClaim::new(tool, identity).id);
        }
    }
    if let Some(controller) = crd.iter_controller_references().next() {
        return Some(controller.kind.to_string());
    }
    find_sole_inventory_owner(change)
}

/// Returns the owner id of the resource whose inventory lists the changed CRD, if there is exactly one. Argo CD does
/// not set its tracking id on CRDs.
fn find_sole_inventory_owner(change: &ObjectChange<'_>) -> Option<String> {
    let name = change.get_name();
    let mut owner_ids = Vec::new();
    for tool in change.settings.list_tools().filter(|tool| tool.names_object && tool.inventory.is_some()) {
        let resources =
            change.resolver.resources.find_by_inventory_entry(tool, &name).into_option().unwrap_or_default();
        owner_ids.extend(resources.iter().map(|resource| OwnershipClaim::from_resource(tool, resource.name()).id));
    }
    if owner_ids.len() == 1 { owner_ids.pop() } else { None }
}

/// Returns whether the request's field manager is one that wrote `spec.versions` of `old`. This is assumed if `old` has
/// no managed fields, since there is then no evidence of another writer.
fn is_same_spec_manager(change: &ObjectChange<'_>, old: &Object<'_>, new: &Object<'_>) -> bool {
    const VERSIONS_FIELD: &[&str] = &["f:spec", "f:versions"];
    let old_managers = old.list_field_managers(VERSIONS_FIELD);
    if old_managers.is_empty() {
        return true;
    }
    let request_manager = &change.writer.field_manager;
    if request_manager.is_empty() {
        return new.list_field_managers(VERSIONS_FIELD).iter().all(|manager| old_managers.contains(manager));
    }
    old_managers.contains(request_manager)
}

impl Facts for Downgrade {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let description = match &self.removed_properties {
            Some((lost_count, first_field)) => {
                format!(
                    "loses {} and gains none, such as {}",
                    format_count(*lost_count, "field"),
                    sanitize_text(first_field)
                )
            }
            None => format!("is downgraded from {} to {}", sanitize_text(&self.from), sanitize_text(&self.to)),
        };
        let summary = format!("CRD {} {description}", sanitize_text(&diagnostic.object().name));
        let detail = format!("{summary}. Every object of its kind would lose the fields that the older CRD lacks.");
        Explanation::new(summary, detail).with_advice(
            "To keep the newer CRD, disable the CRDs in the chart or the directory that has the older copy",
        )
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::new("downgrade")
    }
}

/// Returns the requests that the rule must receive: updates of a CRD's `spec` or version, and pending release Secrets.
pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut marker_changes = Vec::new();
    for marker in settings.list_version_markers() {
        marker_changes.push(MatchPredicate::MarkerChanges(MarkerKey::Label(marker.key)));
        marker_changes.push(MatchPredicate::MarkerChanges(MarkerKey::Annotation(marker.key)));
    }
    let mut writes: Vec<WriteSelector<'s>> = match_field_updates(Crd::KIND, vec!["spec"]).collect();
    writes.push(WriteSelector::new(Operation::Update, [MatchPredicate::AnyOf(marker_changes)]).with_kind(Crd::KIND));
    writes.push(WriteSelector::for_pending_release_secrets());
    writes
}

/// Returns the lookups of the rule: those that resolve owners, and the stored CRD.
pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    [resolver::list_reads(settings), vec![CRD_VERSIONS]].concat()
}
