//! The changes that one delete of a Helm uninstall implies: the other deletes of that uninstall.
//!
//! Helm continues after a denied delete, and would remove the application around the retained data. So if one delete of
//! an uninstall is denied, all are.

use std::rc::Rc;

use super::actor::Actor;
use super::exemption::is_exempt;
use super::object_change::ObjectChange;
use super::visitor::Traversal;
use crate::cascade::cascading_kinds::{is_container, is_leaf};
use crate::cascade::scale_down::ScaleDown;
use crate::cascade::storage::get_data_age;
use crate::cascade::volumes::PERSISTENT_VOLUMES;
use crate::definitions::SelectorInput;
use crate::domain::{ChangeSource, Rule};
use crate::model::cluster::{GetQuery, ListQuery};
use crate::model::helm::{self, ManifestEntry, ReleaseId, ReleaseSecretMetadata, Revision};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::util::cache::KeyedCache;
use crate::util::json::Json;
use crate::util::limits;

/// Visits the delete that `actor` requests, and the other deletes of its uninstall.
pub fn visit_deletes<'a, 't: 'a>(actor: &Actor<'_, 'a>, traversal: &mut Traversal<'t>) {
    let requested = actor.change;
    let checks_uninstall = traversal.visitor.needs_source(ChangeSource::Uninstall);
    if checks_uninstall && let Some(revision) = find_large_uninstall(actor) {
        // A request that times out is accepted, so the denial must take neither a round trip nor the list of PVCs.
        requested.resolver.release_secrets.assume_latest(&revision);
        if !requested.lookups.with_cached_gets(|| visit_other_deletes(actor, false, traversal)) {
            traversal.visitor.visit(actor, traversal.index);
        }
        return;
    }
    let denying_rules = traversal.visitor.visit(actor, traversal.index);
    let blocks_uninstall = denying_rules.iter().any(|rule| rule.has_in_scope(ChangeSource::Uninstall));
    let is_denied_alone =
        denying_rules.contains(&Rule::ForeignDelete) || blocks_uninstall && helm::has_keep_policy(requested.object);
    if checks_uninstall && !is_denied_alone {
        visit_other_deletes(actor, blocks_uninstall, traversal);
    }
}

/// Returns the revision that `actor` uninstalls, if that is large and the requested object is stateless. The request
/// for any other object must report its own denial.
fn find_large_uninstall(actor: &Actor<'_, '_>) -> Option<Rc<Revision>> {
    if actor.is_protected() || may_cascade(&actor.change.get_name()) {
        return None;
    }
    actor
        .find_recent_uninstall()
        .filter(|revision| revision.has_more_documents_than(limits::MAX_UNCACHED_UNINSTALL_OBJECTS))
}

/// Visits the other deletes of the uninstall that `actor` runs, if it runs one and they can be denied. Returns whether
/// one is denied. With `visits_all`, it continues after the first denial.
fn visit_other_deletes(actor: &Actor<'_, '_>, visits_all: bool, traversal: &mut Traversal<'_>) -> bool {
    let candidate_cache: KeyedCache<Rc<[ManifestEntry]>> = KeyedCache::default();
    let get_candidates = |revision: &Revision| {
        let ReleaseSecretMetadata { namespace, revision: number, created_at, .. } = &revision.metadata;
        let key = format!("{namespace}/{number}/{}", created_at.unwrap_or_default());
        candidate_cache.get_or_insert_with(&[&key], || list_candidates(revision, actor.change).into())
    };
    let Some(uninstall) = actor.find_uninstall(&|revision| may_be_denied(&get_candidates(revision), actor)) else {
        return false;
    };
    let candidates = get_candidates(&uninstall.revision);
    // The dependents of a CRD or a Namespace take the most lookups, so these come last.
    let (containers, others): (Vec<&ManifestEntry>, Vec<&ManifestEntry>) =
        candidates.iter().partition(|entry| is_container(&entry.to_object_name()));
    let mut is_denied = false;
    for entry in others.into_iter().chain(containers) {
        if retains_pvcs(entry, actor.change) {
            continue;
        }
        let Some(stored) =
            traversal.index.resolve_if_protected(&ObjectSnapshot::from_manifest_entry(entry, &uninstall.release))
        else {
            continue;
        };
        is_denied |= visit_delete(&stored, &uninstall.release, traversal);
        // The denial of a blocking object lists all of them, with one command. Any other needs only one reason.
        if is_denied && !visits_all {
            break;
        }
    }
    is_denied
}

/// Returns whether the delete of `stored` in the uninstall of `release` is denied.
fn visit_delete(stored: &ObjectSnapshot, release: &ReleaseId, traversal: &mut Traversal<'_>) -> bool {
    let object = stored.to_object();
    let mut change = ObjectChange::from_delete(traversal.initiator, &object, traversal.resolver);
    change.source = ChangeSource::Uninstall;
    let actor = Actor::new(&change);
    // An object that has the keep annotation, or now has another owner, does not block the other deletes.
    if helm::has_keep_policy(&object)
        || actor.find_effective_owner().is_none_or(|owner| owner.id != release.to_owner_id())
    {
        return false;
    }
    !is_exempt(&change) && !traversal.visitor.visit(&actor, traversal.index).is_empty()
}

/// Returns the entries of `revision`, other than the `requested` object, whose delete may destroy data or cascade.
fn list_candidates(revision: &Revision, requested: &ObjectChange<'_>) -> Vec<ManifestEntry> {
    let requested_name = requested.get_name();
    // Nearly every release has a Service, and few of those have an address to lose.
    let has_load_balancer = revision.contains_text("LoadBalancer");
    // The same holds for the kinds of which only the objects with a certain name or label have data.
    let mut selected_kinds: Vec<&str> = Vec::new();
    for kind in requested.settings.list_data_kinds() {
        let mut words = kind.names.iter().filter_map(|name| name.rsplit('/').next()).chain(kind.label);
        if words.any(|word| revision.contains_text(word)) {
            selected_kinds.push(kind.kind);
        }
    }
    revision.select_entries(&|entry| {
        let name = entry.to_object_name();
        let is_data = requested.settings.find_data_kind(&name).is_some()
            && (!name.has_kind("Service") || has_load_balancer)
            || name.has_kind(PERSISTENT_VOLUMES.kind)
            || selected_kinds.iter().any(|kind| name.has_kind(kind));
        (may_cascade(&name) || is_data) && !entry.is_retained_on_uninstall() && !name.refers_to(&requested_name)
    })
}

/// Returns whether the delete of one of `candidates` may be denied. This takes only cached lookups.
fn may_be_denied(candidates: &[ManifestEntry], actor: &Actor<'_, '_>) -> bool {
    if candidates.len() > limits::MAX_AGE_CHECKED_OBJECTS {
        return true;
    }
    let mut remaining = candidates.iter().filter(|entry| !retains_pvcs(entry, actor.change));
    remaining.any(|entry| actor.controller().is_some() || !is_short_lived(entry, actor.change))
}

/// Returns whether `entry` is a StatefulSet whose controller does not make it the owner of its PVCs. The request for
/// the StatefulSet itself still searches all PVCs for a reference to it.
fn retains_pvcs(entry: &ManifestEntry, requested: &ObjectChange<'_>) -> bool {
    let name = entry.to_object_name();
    if !name.has_kind(ScaleDown::STATEFUL_SET_KIND) || requested.settings.find_data_kind(&name).is_some() {
        return false;
    }
    let ListQuery { api_version, fields, .. } = ScaleDown::STATEFUL_SETS;
    let text = requested.lookups.get_cached_text(&GetQuery::from_name(api_version, &name, fields)).into_option();
    text.as_deref().and_then(Json::parse).is_some_and(ScaleDown::retains_pvcs_when_deleted)
}

/// Returns whether the object of `entry` cascades to nothing and is younger than `longLivedDays`.
fn is_short_lived(entry: &ManifestEntry, requested: &ObjectChange<'_>) -> bool {
    let name = entry.to_object_name();
    if may_cascade(&name) {
        return false;
    }
    let fields = requested.settings.find_data_kind(&name).map_or(&[][..], |kind| kind.build_field_masks());
    let Some(text) =
        requested.lookups.get_cached_text(&GetQuery::from_name(&entry.api_version, &name, fields)).into_option()
    else {
        return false;
    };
    let Some(stored) = ObjectSnapshot::new(&entry.api_version, &name.kind, text) else { return false };
    let object = stored.to_object();
    let target = SelectorInput { writer: requested.writer, object: &object };
    requested.settings.is_long_lived(&target, &object, get_data_age(&object, requested.resolver)) == Some(false)
}

fn may_cascade(name: &ObjectName) -> bool {
    is_container(name) || name.is_custom() && !is_leaf(name) || name.has_kind(ScaleDown::STATEFUL_SET_KIND)
}
