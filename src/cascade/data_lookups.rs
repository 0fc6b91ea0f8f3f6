//! Looks up the objects of the data kinds, at whichever version is both served and granted.

use crate::cluster::ObjectList;
use crate::definitions::DataKind;
use crate::model::cluster::{ListQuery, LookupError, LookupResult, NotFoundReason};
use crate::model::kubernetes::{iter_built_in_kinds, join_api_version, split_api_version};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::resolver::OwnerResolver;
use crate::util::cache::KeyedCache;

/// Lookups of data kinds that try each served API version until one succeeds.
pub struct DataKindLookups<'a> {
    resolver: &'a OwnerResolver<'a>,
    /// The fields to request, by data kind.
    field_masks: KeyedCache<&'static [&'static str]>,
}

impl<'a> DataKindLookups<'a> {
    pub fn new(resolver: &'a OwnerResolver<'a>) -> Self {
        DataKindLookups { resolver, field_masks: KeyedCache::default() }
    }

    /// Returns the data kinds that the cluster serves, each as an `ObjectName` with only a group and a kind.
    pub fn list_served_kinds(&self) -> Vec<ObjectName> {
        let crds = self.resolver.lookups.list_crds().into_option().unwrap_or_default();
        let built_in = iter_built_in_kinds().map(|kind| build_kind_name(kind.group, kind.kind));
        let custom = crds.iter().map(|crd| build_kind_name(&crd.group, &crd.kind));
        built_in.chain(custom).filter(|kind| self.resolver.settings.find_data_kind(kind).is_some()).collect()
    }

    /// Lists all objects of the kind of `name`.
    pub fn list(&self, name: &ObjectName) -> LookupResult<ObjectList> {
        self.try_versions(name, "", &|api_version, fields| {
            self.resolver.lookups.list_objects(&ListQuery::from_kind(api_version, &name.kind, fields))
        })
    }

    /// Lists the objects that have the `label` of `kind`.
    pub fn list_labelled(&self, kind: &DataKind<'_>) -> LookupResult<ObjectList> {
        match kind.build_list_queries().first() {
            Some(query) => self.resolver.lookups.list_objects(query),
            None => LookupResult::NotFound(NotFoundReason::Kind),
        }
    }

    /// Looks up the object `name`. `declared_api_version` is its `apiVersion` in a manifest or an inventory.
    pub fn find(&self, declared_api_version: &str, name: &ObjectName) -> LookupResult<ObjectSnapshot> {
        self.try_versions(name, declared_api_version, &|api_version, fields| {
            self.resolver.lookups.find_object(api_version, name, fields)
        })
    }

    /// Calls `look_up` with each API version of the kind of `name`, and returns the first conclusive result.
    fn try_versions<T>(
        &self,
        name: &ObjectName,
        declared_api_version: &str,
        look_up: &dyn Fn(&str, &'static [&'static str]) -> LookupResult<T>,
    ) -> LookupResult<T> {
        let Some(kind) = self.resolver.settings.find_data_kind(name) else {
            return LookupResult::NotFound(NotFoundReason::Kind);
        };
        let fields = self.field_masks.get_or_insert_with(&[kind.kind], || kind.build_field_masks());
        let mut result = LookupResult::NotFound(NotFoundReason::Kind);
        for version in self.list_versions(kind, name, split_api_version(declared_api_version).1) {
            match look_up(&join_api_version(&name.group, &version), fields) {
                LookupResult::NotFound(NotFoundReason::Kind) => {}
                // The next version may be granted, or need no conversion. `Failed` takes precedence over a missing grant.
                LookupResult::Error(
                    error @ (LookupError::NotGranted | LookupError::Forbidden | LookupError::Failed),
                ) => {
                    if result.get_error() != Some(LookupError::Failed) {
                        result = LookupResult::Error(error);
                    }
                }
                conclusive => return conclusive,
            }
        }
        result
    }

    /// Returns the versions to try. Those in `kind.versions` come first, because they are granted by default. Within
    /// each of the two groups the storage version comes first, because it needs no conversion.
    fn list_versions(&self, kind: &DataKind<'_>, name: &ObjectName, declared_version: &str) -> Vec<String> {
        let crds = if name.is_custom() { self.resolver.lookups.list_crds().into_option() } else { None };
        let crds = crds.unwrap_or_default();
        let versions = match crds.iter().find(|crd| crd.defines_kind(&name.group, &name.kind)) {
            Some(crd) => {
                let (storage, converted): (Vec<String>, _) =
                    crd.served_versions.iter().cloned().partition(|version| *version == crd.storage_version);
                [storage, converted].concat()
            }
            None if declared_version.is_empty() => vec!["v1".to_owned()],
            None => vec![declared_version.to_owned()],
        };
        let (granted, others): (Vec<String>, _) =
            versions.into_iter().partition(|version| kind.versions.contains(&version.as_str()));
        [granted, others].concat()
    }
}

/// Returns an `ObjectName` that has only `group` and `kind`.
pub(super) fn build_kind_name(group: &str, kind: &str) -> ObjectName {
    ObjectName { group: group.into(), kind: kind.into(), ..ObjectName::default() }
}
