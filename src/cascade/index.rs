//! An index of the objects that hold data or whose deletion cascades, and of their transitive owners.
//!
//! There are few such objects, and each of their kinds takes one list. The cost of indexing them by their owner
//! references and ownership claims does not depend on how many objects a request deletes.

use std::cell::OnceCell;

use crate::cascade::cascading_kinds::{self, find_cascading_kind, list_cascading_kinds};
use crate::cascade::data_lookups::DataKindLookups;
use crate::cluster::ObjectList;
use crate::cluster::failed_lookups::{FailedLookup, FailedLookups};
use crate::model::cluster::{LookupError, LookupResult, NotFoundReason};
use crate::model::kubernetes::get_vendor_domain;
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::list_claims;
use crate::ownership::resolver::OwnerResolver;
use crate::tools::PVC_KIND;
use crate::util::cache::KeyedCache;

/// The index is populated on demand, and is shared by all the deletes of one request.
pub struct StatefulObjectIndex<'a> {
    pub(crate) resolver: &'a OwnerResolver<'a>,
    pub(crate) data_lookups: DataKindLookups<'a>,
    /// The namespaces for which [`StatefulObjectIndex::index_pvc_owners`] has run.
    indexed_namespaces: KeyedCache<()>,
    /// The lookups that failed in [`StatefulObjectIndex::index_pvc_owners`].
    pvc_failed_lookups: FailedLookups,
    /// The lookups that failed in [`StatefulObjectIndex::index_cascading_objects`]. It is unset until that has run.
    cascading_failed_lookups: OnceCell<Vec<FailedLookup>>,
    by_name: KeyedCache<ObjectSnapshot>,
    by_kind: KeyedCache<Vec<ObjectSnapshot>>,
    by_owner_reference: KeyedCache<Vec<ObjectSnapshot>>,
    /// The objects by the owner id of each of their ownership claims.
    by_owner_id: KeyedCache<Vec<ObjectSnapshot>>,
    /// The unreadable owners, by vendor domain and namespace. The empty namespace maps to all owners of a vendor.
    unreadable_by_vendor: KeyedCache<Vec<ObjectSnapshot>>,
    /// The results of [`StatefulObjectIndex::is_deployed`].
    pub(super) is_deployed_cache: KeyedCache<bool>,
}

/// The key in `by_owner_id` of the unreadable owners. Their claims are unknown, so any release may list them.
const UNKNOWN_OWNER_ID: &str = "";

impl<'a> StatefulObjectIndex<'a> {
    pub fn new(resolver: &'a OwnerResolver<'a>) -> Self {
        StatefulObjectIndex {
            resolver,
            data_lookups: DataKindLookups::new(resolver),
            indexed_namespaces: KeyedCache::default(),
            pvc_failed_lookups: FailedLookups::default(),
            cascading_failed_lookups: OnceCell::new(),
            by_name: KeyedCache::default(),
            by_kind: KeyedCache::default(),
            by_owner_reference: KeyedCache::default(),
            by_owner_id: KeyedCache::default(),
            unreadable_by_vendor: KeyedCache::default(),
            is_deployed_cache: KeyedCache::default(),
        }
    }

    /// Lists the PVCs of all namespaces.
    pub(crate) fn list_pvcs(&self) -> LookupResult<ObjectList> {
        self.data_lookups.list(&ObjectName::new("v1", PVC_KIND, "", ""))
    }

    /// Indexes the PVCs that hold data in `namespace`, or in all namespaces if it is empty, and their transitive
    /// owners. Returns the lookups that have failed in all calls so far.
    pub(crate) fn index_pvc_owners(&self, namespace: &str) -> Vec<FailedLookup> {
        self.indexed_namespaces.get_or_insert_with(&[namespace], || {
            let pvcs =
                self.pvc_failed_lookups.track_required(PVC_KIND, self.list_pvcs()).into_option().unwrap_or_default();
            self.insert_with_owners(
                self.select_objects_with_data(pvcs.filter_by_namespace(namespace)),
                &self.pvc_failed_lookups,
            );
        });
        self.pvc_failed_lookups.to_vec()
    }

    /// Returns the elements of `objects` that hold data. All of `objects` must have the same kind.
    pub(crate) fn select_objects_with_data(&self, objects: &[ObjectSnapshot]) -> Vec<ObjectSnapshot> {
        let Some(kind) = objects.first().and_then(|first| self.resolver.settings.find_data_kind_of(&first.to_object()))
        else {
            return Vec::new();
        };
        objects.iter().filter(|object| kind.has_data_in(&object.to_object())).cloned().collect()
    }

    /// Returns the objects in `namespace` that hold data, of all served and granted data kinds other than PVCs.
    pub(crate) fn list_non_pvc_data(&self, namespace: &str, failed_lookups: &FailedLookups) -> Vec<ObjectSnapshot> {
        let mut objects = Vec::new();
        for kind in self.data_lookups.list_served_kinds() {
            if !kind.has_kind(PVC_KIND)
                && let Some(listing) =
                    failed_lookups.track_optional(&kind.kind, self.data_lookups.list(&kind)).into_option()
            {
                objects.extend(self.select_objects_with_data(listing.filter_by_namespace(namespace)));
            }
        }
        for kind in self.resolver.settings.list_data_kinds().filter(|kind| kind.label.is_some()) {
            let result = failed_lookups.track_optional(kind.kind, self.data_lookups.list_labelled(kind));
            let listing = result.into_option().unwrap_or_default();
            objects.extend(self.select_objects_with_data(listing.filter_by_namespace(namespace)));
        }
        objects
    }

    /// Indexes every object of a cascading kind, every object other than a PVC that holds data, and their transitive
    /// owners. Returns the lookups that failed.
    pub(crate) fn index_cascading_objects(&self) -> &[FailedLookup] {
        self.cascading_failed_lookups.get_or_init(|| {
            let failed_lookups = FailedLookups::default();
            for kind in list_cascading_kinds(&self.resolver.settings) {
                let result = self
                    .resolver
                    .lookups
                    .list_objects(&cascading_kinds::build_list_query(kind, &self.resolver.resources));
                let listing = failed_lookups.track_optional(kind.kind, result).into_option().unwrap_or_default();
                self.insert_with_owners(listing.iter().cloned().collect(), &failed_lookups);
            }
            self.insert_with_owners(self.list_non_pvc_data("", &failed_lookups), &failed_lookups);
            failed_lookups.to_vec()
        })
    }

    /// Inserts the objects in `pending` and their transitive owners, except those that are terminating.
    fn insert_with_owners(&self, mut pending: Vec<ObjectSnapshot>, failed_lookups: &FailedLookups) {
        pending.reverse();
        while let Some(fetched) = pending.pop() {
            let name = fetched.name();
            let object = fetched.to_object();
            if object.is_terminating || self.get_by_name(name).is_some() {
                continue;
            }
            self.by_name.set(&name.as_key(), fetched.clone());
            self.by_kind.push(&[&name.group, &name.kind], fetched.clone());
            if !fetched.is_observed() {
                self.by_owner_id.push(&[UNKNOWN_OWNER_ID], fetched.clone());
                let vendor = get_vendor_domain(&name.group);
                self.unreadable_by_vendor.push(&[vendor, ""], fetched.clone());
                if !name.namespace.is_empty() {
                    self.unreadable_by_vendor.push(&[vendor, &name.namespace], fetched.clone());
                }
            }
            for claim in list_claims(&object, &self.resolver.settings) {
                self.by_owner_id.push(&[&claim.id], fetched.clone());
            }
            for reference in &object.owner_references {
                let owner = self.normalize_scope(ObjectName::from_owner_reference(reference, &name.namespace));
                self.by_owner_reference.push(&owner.as_key(), fetched.clone());
                if self.get_by_name(&owner).is_none() {
                    match failed_lookups
                        .track_optional(&owner.kind, self.look_up_object(&reference.api_version, &owner))
                    {
                        LookupResult::Found(found) => pending.push(found),
                        LookupResult::Error(_) => {
                            pending.push(ObjectSnapshot::from_name(&reference.api_version, owner))
                        }
                        LookupResult::NotFound(_) => {}
                    }
                }
            }
        }
    }

    /// Looks up the object `name` in the cluster, with the fields that a deletion plan reads for its kind.
    pub(crate) fn look_up_object(&self, api_version: &str, name: &ObjectName) -> LookupResult<ObjectSnapshot> {
        let OwnerResolver { settings, lookups, resources, .. } = self.resolver;
        let cascading_query =
            find_cascading_kind(name, settings).map(|kind| cascading_kinds::build_list_query(kind, resources));
        let result = if settings.find_data_kind(name).is_some() {
            self.data_lookups.find(api_version, name)
        } else if let Some(query) = cascading_query {
            lookups.find_object(query.api_version, name, query.fields)
        } else {
            lookups.find_object(api_version, name, &[])
        };
        match result {
            // The garbage collector ignores a namespaced owner of a cluster-scoped object.
            LookupResult::Error(LookupError::NeedsNamespace) => LookupResult::NotFound(NotFoundReason::Object),
            result => result,
        }
    }

    /// Returns `name` without its namespace if its CRD is cluster-scoped. A name that is derived from a manifest or
    /// an owner reference has a namespace regardless of the scope of its custom kind.
    pub(crate) fn normalize_scope(&self, name: ObjectName) -> ObjectName {
        if !name.is_custom() {
            return name;
        }
        let crds = self.resolver.lookups.list_crds().into_option().unwrap_or_default();
        let is_cluster_scoped = crds.iter().any(|crd| !crd.namespaced && crd.defines_kind(&name.group, &name.kind));
        if is_cluster_scoped { name.without_namespace() } else { name }
    }

    /// Returns the indexed object `name`, or else the cluster-scoped object with the same kind and name.
    pub(crate) fn get_by_name(&self, name: &ObjectName) -> Option<ObjectSnapshot> {
        self.by_name.get(&name.as_key()).or_else(|| self.by_name.get(&[&name.group, &name.kind, "", &name.name]))
    }

    /// Returns the indexed objects of `kind` in the API group `group`.
    pub(crate) fn list_by_kind(&self, group: &str, kind: &str) -> Vec<ObjectSnapshot> {
        self.by_kind.get(&[group, kind]).unwrap_or_default()
    }

    /// Returns the indexed objects that have an owner reference to `owner`.
    pub(crate) fn list_dependents(&self, owner: &ObjectName) -> Vec<ObjectSnapshot> {
        self.by_owner_reference.get(&owner.as_key()).unwrap_or_default()
    }

    /// Returns the indexed objects that have an ownership claim with the id `owner_id`.
    pub(crate) fn list_by_owner_id(&self, owner_id: &str) -> Vec<ObjectSnapshot> {
        self.by_owner_id.get(&[owner_id]).unwrap_or_default()
    }

    /// Returns the unreadable owners of `vendor_domain` in `namespace`, or in all namespaces if it is empty.
    pub(crate) fn list_unreadable_by_vendor(&self, vendor_domain: &str, namespace: &str) -> Vec<ObjectSnapshot> {
        self.unreadable_by_vendor.get(&[vendor_domain, namespace]).unwrap_or_default()
    }

    /// Returns the indexed owners whose lookup returned an error, so that only their names are known.
    pub(crate) fn list_unreadable_owners(&self) -> Vec<ObjectSnapshot> {
        self.list_by_owner_id(UNKNOWN_OWNER_ID)
    }
}
