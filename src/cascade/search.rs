//! The policy's deletion graph: the objects that lead to data loss, found with as few lookups as the verdict allows.
//!
//! One loss is enough for a denial, but admitting a request takes a complete plan. The search therefore starts with
//! the narrowest scope, and widens it only while it has found no loss.

use std::cell::Cell;
use std::rc::Rc;

use crate::cascade::cascading_kinds::{NAMESPACES, find_cascading_kind, is_container, list_tool_kinds};
use crate::cascade::data_lookups::build_kind_name;
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::plan::{DeletionGraph, DeletionStep};
use crate::cascade::scale_down::ScaleDown;
use crate::cascade::volumes::PERSISTENT_VOLUMES;
use crate::cluster::failed_lookups::FailedLookups;
use crate::definitions::DataKind;
use crate::model::cluster::{ListQuery, LookupResult, NotFoundReason};
use crate::model::crd::Crd;
use crate::model::helm::{self, ReleaseId, ReleaseSecretMetadata, Revision};
use crate::model::kubernetes::get_vendor_domain;
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::inventory::DrivenOwner;
use crate::tools::PVC_KIND;
use crate::util::cache::KeyedCache;
use crate::util::limits;

/// How much of the cluster a search reads. Each scope includes the preceding ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SearchScope {
    /// PVCs and their owners. Helm's ownership annotations are used instead of the release Secrets.
    Pvcs,
    /// A few releases that probably list an unreadable owner, such as those in its namespace.
    LikelyReleases,
    /// The other data kinds and the cascading kinds, where an owner reference or an ownership claim leads to them.
    CascadingKinds,
    /// Every release Secret that can change the plan.
    Complete,
}

/// The objects that an uninstall deletes. It is `None` if the release Secret does not provide them, so that they must
/// be inferred from ownership claims.
type UninstalledObjects = Option<Rc<[ObjectSnapshot]>>;

/// An incremental search for the objects that deleting `root` cascades to.
pub struct CascadeSearch<'s, 'a> {
    index: &'s StatefulObjectIndex<'a>,
    root: ObjectName,
    /// The failed lookups that may have left the plan incomplete.
    pub failed_lookups: FailedLookups,
    scope: Cell<SearchScope>,
    /// The narrowest scope that could change the most recent plan.
    next_scope: Cell<Option<SearchScope>>,
    /// How many more releases may be read in the scope `LikelyReleases`.
    likely_release_budget: Cell<usize>,
    /// The results of `read_uninstalled_objects`, by owner id and storage namespace.
    uninstall_cache: KeyedCache<UninstalledObjects>,
}

impl<'s, 'a> CascadeSearch<'s, 'a> {
    pub fn new(index: &'s StatefulObjectIndex<'a>, root: ObjectName) -> Self {
        CascadeSearch {
            index,
            root,
            failed_lookups: FailedLookups::default(),
            scope: Cell::new(SearchScope::Pvcs),
            next_scope: Cell::new(None),
            likely_release_budget: Cell::new(limits::MAX_HEURISTIC_RELEASES),
            uninstall_cache: KeyedCache::default(),
        }
    }

    /// Advances to the next scope that could change the plan. Returns false if the most recent plan was complete.
    pub fn widen_scope(&self) -> bool {
        let Some(next_scope) = self.next_scope.take() else { return false };
        self.scope.set(next_scope);
        true
    }

    /// Returns whether no wider scope could change the most recent plan.
    pub fn is_complete(&self) -> bool {
        self.next_scope.get().is_none()
    }

    /// Returns whether the current scope includes `required`. If not, records `required` for `widen_scope`.
    fn request_scope(&self, required: SearchScope) -> bool {
        if required <= self.scope.get() {
            return true;
        }
        let narrowest = self.next_scope.get().map_or(required, |next_scope| next_scope.min(required));
        self.next_scope.set(Some(narrowest));
        false
    }

    /// Indexes the PVCs in `namespace` and their owners, and records the failed lookups.
    fn index_pvc_owners(&self, namespace: &str) {
        self.failed_lookups.extend(&self.index.index_pvc_owners(namespace));
    }

    /// Indexes the objects of the cascading kinds if the scope includes them, and records the failed lookups.
    fn index_cascading_objects(&self) {
        if self.request_scope(SearchScope::CascadingKinds) {
            self.failed_lookups.extend(self.index.index_cascading_objects());
        }
    }

    /// Returns whether a lookup of `object` completes without an error.
    pub fn is_readable(&self, object: &ObjectSnapshot) -> bool {
        self.index.look_up_object(object.api_version(), object.name()).get_error().is_none()
    }

    /// Returns the PVCs of `stateful_set` that `scale_down` deletes. An update is denied only on evidence, so a failure
    /// to list the PVCs is not recorded.
    pub fn list_scaled_down_pvcs(&self, scale_down: ScaleDown, stateful_set: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let pvcs = self.index.list_pvcs().into_option().unwrap_or_default();
        let stateful_set = stateful_set.to_object();
        let is_deleted = |pvc: &&ObjectSnapshot| {
            scale_down.deletes_pvc(&stateful_set, &pvc.name().name) && !pvc.to_object().is_terminating
        };
        pvcs.filter_by_namespace(&stateful_set.namespace).iter().filter(is_deleted).cloned().collect()
    }

    /// Verifies `step` against the release Secret, since the plan may have relied on an ownership claim alone. Returns
    /// false only if the release Secret shows that the uninstall does not delete the object.
    pub fn verify_step(&self, step: &DeletionStep) -> bool {
        let Some(driven) = &step.driven_owner else { return true };
        let Some(objects) = self.read_uninstalled_objects(driven, false) else { return true };
        objects.iter().any(|listed| listed.name().refers_to(step.object.name()))
    }

    /// Returns the objects that an uninstall of the release of `driven` deletes, if `resource`, which drives it, is the
    /// root of the search.
    pub(super) fn find_uninstalled_objects(
        &self,
        driven: &DrivenOwner,
        resource: &ObjectSnapshot,
    ) -> UninstalledObjects {
        if *resource.name() == self.root { self.read_uninstalled_objects(driven, true) } else { None }
    }

    /// Returns the objects that an uninstall of the release of `driven` deletes. It reads the newest release Secret in
    /// the cached list, which is cheap. If `needs_latest` is true or the list has none, it looks up the latest revision.
    fn read_uninstalled_objects(&self, driven: &DrivenOwner, needs_latest: bool) -> UninstalledObjects {
        let (release_id, storage_namespace) = driven.release.as_ref()?;
        self.uninstall_cache.get_or_insert_with(&[&driven.owner_id, storage_namespace], || {
            let release_store = &self.index.resolver.release_secrets;
            let revision = match self.find_release_secret(release_id, storage_namespace) {
                Some(secret) if !needs_latest => release_store.read_revision_for_search(&secret).map(Rc::new),
                _ => release_store.find_installed_release(release_id, Some(storage_namespace)),
            };
            match self.failed_lookups.track_required("Secret", revision) {
                LookupResult::Found(revision) => list_uninstalled_objects(&revision, release_id),
                LookupResult::NotFound(NotFoundReason::Object) => Some(Rc::default()),
                LookupResult::NotFound(NotFoundReason::Kind) | LookupResult::Error(_) => None,
            }
        })
    }

    /// Returns the labels of the newest listed release Secret of `release_id` in `storage_namespace`.
    fn find_release_secret(&self, release_id: &ReleaseId, storage_namespace: &str) -> Option<ReleaseSecretMetadata> {
        let secrets = self
            .failed_lookups
            .track_required("Secret", self.index.resolver.release_secrets.list_latest_by_name(&release_id.name))
            .into_option()?;
        secrets.into_iter().find(|secret| secret.namespace == storage_namespace)
    }

    /// Returns whether the release Secret must be read because it may list an owner whose claims are unreadable.
    /// `resource` is the tool resource that drives the release.
    fn may_list_unreadable_owner(
        &self,
        release_id: &ReleaseId,
        storage_namespace: &str,
        resource: &ObjectSnapshot,
    ) -> bool {
        let unreadable_owners = self.index.list_unreadable_owners();
        if unreadable_owners.is_empty() {
            return false;
        }
        let resolver = self.index.resolver;
        let tool = resolver.settings.find_tool_by_resource(resource.name());
        let inventory = tool.and_then(|tool| resolver.resources.get_inventory(tool, resource));
        let entries = inventory.filter(|entries| !entries.is_empty());
        let is_likely = match &entries {
            Some(entries) => entries.iter().any(|entry| self.leads_to_unreadable_owner(&entry.name)),
            None => unreadable_owners.iter().any(|owner| owner.name().namespace == release_id.namespace),
        };
        // The resource's inventory lists all objects of the release, so it is conclusive.
        if entries.is_some() && !is_likely {
            return false;
        }
        if is_likely && self.likely_release_budget.get() > 0 && self.request_scope(SearchScope::LikelyReleases) {
            self.likely_release_budget.set(self.likely_release_budget.get() - 1);
            return true;
        }
        if !self.request_scope(SearchScope::Complete) {
            return false;
        }
        let Some(secret) = self.find_release_secret(release_id, storage_namespace) else { return false };
        let is_true = |result: LookupResult<bool>| {
            self.failed_lookups.track_required("Secret", result) == LookupResult::Found(true)
        };
        for owner in unreadable_owners.iter().map(ObjectSnapshot::name) {
            if is_true(resolver.release_secrets.may_contain_kind(&secret, &owner.kind)) {
                return true;
            }
            // If no deploy tool lists the owner itself, the release may list its parent.
            if is_true(resolver.release_secrets.may_contain_domain(&secret, get_vendor_domain(&owner.group)))
                && !self.index.is_deployed(owner)
            {
                return true;
            }
        }
        false
    }

    /// Returns whether `name` is an unreadable owner, or has one as a presumed dependent.
    fn leads_to_unreadable_owner(&self, name: &ObjectName) -> bool {
        self.index.get_by_name(name).is_some_and(|object| !object.is_observed())
            || !self.index.find_presumed_dependents(name).is_empty()
    }

    /// Returns the indexed objects of all namespaces whose ownership claim names `driven`.
    fn list_claimed_objects(&self, driven: &DrivenOwner) -> Vec<ObjectSnapshot> {
        self.index_pvc_owners("");
        self.index_cascading_objects();
        self.index.list_by_owner_id(&driven.owner_id)
    }

    /// Returns the custom resources of `crd` that hold data or are indexed.
    fn list_crd_contents(&self, crd: &Crd) -> Vec<ObjectSnapshot> {
        self.index_pvc_owners("");
        self.index_cascading_objects();
        let kind = build_kind_name(&crd.group, &crd.kind);
        let result = self.index.data_lookups.list(&kind);
        let result = if self.index.resolver.settings.find_data_kind(&kind).is_some_and(DataKind::matches_any_group) {
            self.failed_lookups.track_optional(&crd.kind, result)
        } else {
            self.failed_lookups.track_required(&crd.kind, result)
        };
        let listing = result.into_option().unwrap_or_default();
        let mut objects = self.index.select_objects_with_data(listing.filter_by_namespace(""));
        objects.extend(self.index.list_by_kind(&crd.group, &crd.kind));
        objects
    }

    /// Returns the PVCs in `namespace` and, if the scope includes them, its other data objects and tool resources.
    fn list_namespace_contents(&self, namespace: &str) -> Vec<ObjectSnapshot> {
        let resolver = self.index.resolver;
        let pvcs =
            self.failed_lookups.track_required(PVC_KIND, self.index.list_pvcs()).into_option().unwrap_or_default();
        let mut objects = pvcs.filter_by_namespace(namespace).to_vec();
        if self.request_scope(SearchScope::CascadingKinds) {
            objects.extend(self.index.list_non_pvc_data(namespace, &self.failed_lookups));
            // A tool resource in `namespace` may deploy to any other namespace.
            for kind in list_tool_kinds(&resolver.settings) {
                let result = self
                    .failed_lookups
                    .track_optional(kind.kind, resolver.lookups.list_objects(&resolver.resources.build_query(kind)));
                objects.extend_from_slice(result.into_option().unwrap_or_default().filter_by_namespace(namespace));
            }
        }
        objects
    }
}

/// Returns the objects that an uninstall of `release_id` deletes, given its newest `revision`.
fn list_uninstalled_objects(revision: &Revision, release_id: &ReleaseId) -> UninstalledObjects {
    if !revision.is_fully_parsed() {
        return None;
    }
    if revision.metadata.status == "uninstalled" || revision.get_release_id() != Some(release_id) {
        return Some(Rc::default());
    }
    let deleted = revision.list_entries().iter().filter(|object| !object.is_retained_on_uninstall());
    Some(deleted.map(|object| ObjectSnapshot::from_manifest_entry(object, release_id)).collect())
}

impl DeletionGraph for CascadeSearch<'_, '_> {
    fn find_listed_object(&self, listed: &ObjectSnapshot) -> Option<ObjectSnapshot> {
        let name = listed.name();
        let settings = &self.index.resolver.settings;
        let data_kind = settings.find_data_kind(name);
        if data_kind.is_some() || find_cascading_kind(name, settings).is_some() {
            match self.index.look_up_object(listed.api_version(), name) {
                LookupResult::Found(found) => return Some(found),
                LookupResult::NotFound(_) => return None,
                // Only its finalizer could show that it holds data, so it is treated as any other ungranted kind.
                LookupResult::Error(error)
                    if error.is_permission_denied() && data_kind.is_some_and(DataKind::matches_any_group) => {}
                LookupResult::Error(error) => {
                    self.failed_lookups.add(&name.kind, error);
                    return Some(listed.clone());
                }
            }
        }
        if name.has_kind(PERSISTENT_VOLUMES.kind) {
            return self.index.resolver.lookups.find_object("v1", name, PERSISTENT_VOLUMES.fields).into_option();
        }
        if let Some(kind) = settings.find_labelled_data_kind(name)
            && let Some(listing) = self.index.data_lookups.list_labelled(kind).into_option()
            && let Some(found) = listing.find_by_name(name)
        {
            return Some(found.clone());
        }
        let name = self.index.normalize_scope(name.clone());
        self.index_pvc_owners(&name.namespace);
        if name.is_custom() {
            self.index_cascading_objects();
        }
        if let Some(indexed) = self.index.get_by_name(&name) {
            return Some(indexed);
        }
        if self.index.find_presumed_dependents(&name).is_empty() { None } else { Some(listed.clone()) }
    }

    fn list_dependents(&self, owner: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let name = self.index.normalize_scope(owner.name().clone());
        // Built-in kinds that are cluster-scoped or hold data rarely own data, and denying their own deletion needs no
        // list of PVCs.
        let is_unusual_owner = !name.is_custom()
            && (name.namespace.is_empty() || self.index.resolver.settings.find_data_kind(&name).is_some());
        if is_unusual_owner && !self.request_scope(SearchScope::CascadingKinds) {
            return Vec::new();
        }
        // Indexing the owners of every PVC in the cluster would make their lookup errors block this Namespace.
        if name.has_kind(NAMESPACES.kind) {
            let pvcs = self.index.list_pvcs().into_option().unwrap_or_default();
            let uid = owner.to_object().uid;
            return pvcs
                .iter()
                .filter(|pvc| pvc.contains_text(&uid) && pvc.to_object().has_owner_reference(&uid))
                .cloned()
                .collect();
        }
        self.index_pvc_owners(&name.namespace);
        if name.is_custom() {
            self.index_cascading_objects();
        }
        self.index.list_dependents(&name)
    }

    fn find_presumed_dependents(&self, owner: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let Some(crd) = Crd::from_object(&owner.to_object()) else {
            return self.index.find_presumed_dependents(&self.index.normalize_scope(owner.name().clone()));
        };
        let mut dependents = self.index.find_presumed_dependents(&build_kind_name(&crd.group, &crd.kind));
        if !dependents.is_empty()
            && let LookupResult::Found(instances) =
                self.index.resolver.lookups.list_objects(&ListQuery::from_kind(&crd.get_api_version(), &crd.kind, &[]))
        {
            dependents.retain(|dependent| {
                let namespace = if crd.namespaced { dependent.name().namespace.as_str() } else { "" };
                !instances.filter_by_namespace(namespace).is_empty()
            });
        }
        dependents
    }

    fn list_contents(&self, container: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        if let Some(crd) = Crd::from_object(&container.to_object()) {
            return self.list_crd_contents(&crd);
        }
        let name = container.name();
        if name.has_kind(Crd::KIND) || !is_container(name) {
            return Vec::new();
        }
        self.list_namespace_contents(&name.name)
    }

    fn list_driven_objects(&self, driven: &DrivenOwner, resource: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let Some((release_id, storage_namespace)) = &driven.release else { return self.list_claimed_objects(driven) };
        let is_root = *resource.name() == self.root;
        let needs_release_secret = is_root
            || self.uninstall_cache.get(&[&driven.owner_id, storage_namespace]).is_some()
            || (!self.list_claimed_objects(driven).is_empty() && self.request_scope(SearchScope::Complete))
            || self.may_list_unreadable_owner(release_id, storage_namespace, resource);
        if needs_release_secret && let Some(objects) = self.read_uninstalled_objects(driven, is_root) {
            return objects.iter().filter_map(|listed| self.find_listed_object(listed)).collect();
        }
        // If a manifest has `helm.sh/resource-policy: keep`, the live object usually has that annotation too.
        let mut objects = self.list_claimed_objects(driven);
        objects.retain(|object| !helm::has_keep_policy(&object.to_object()));
        objects
    }
}

impl StatefulObjectIndex<'_> {
    /// Returns the live object that the manifest entry `listed` names, or `listed` itself if that is unreadable.
    /// Returns `None` if the object does not exist, or if its deletion cannot reach a data kind or a cascading kind.
    pub fn resolve_if_protected(&self, listed: &ObjectSnapshot) -> Option<ObjectSnapshot> {
        let search = CascadeSearch::new(self, listed.name().clone());
        search.scope.set(SearchScope::Complete);
        let found = search.find_listed_object(listed)?;
        Some(if found.is_observed() { found } else { listed.clone() })
    }
}
