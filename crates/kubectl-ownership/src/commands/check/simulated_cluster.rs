//! The cluster during a change: the stored objects, the writes so far, and the kinds that the manifests define.

use std::cell::RefCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use ownership_guard::{Cluster, GetQuery, ListQuery, LookupResult, NotFoundReason, Object, ObjectName, ObjectSnapshot};

use super::kinds::KindCatalog;
use crate::source::{
    CachingCluster, Kind, build_established_crd, build_list_json, iter_list_items, matches_label_selector,
};

/// An overlay of simulated writes on the stored cluster.
pub struct SimulatedCluster<'a> {
    stored: &'a CachingCluster<'a>,
    kinds: &'a KindCatalog<'a>,
    /// The result of each simulated write, which is `None` for a delete.
    changes: RefCell<BTreeMap<ObjectName, Option<ObjectSnapshot>>>,
    /// The results of list queries on the stored cluster.
    lists: RefCell<HashMap<String, LookupResult<Vec<u8>>>>,
}

impl<'a> SimulatedCluster<'a> {
    pub fn new(stored: &'a CachingCluster<'a>, kinds: &'a KindCatalog<'a>) -> Self {
        SimulatedCluster { stored, kinds, changes: RefCell::default(), lists: RefCell::default() }
    }

    /// Simulates the create or update of `object`.
    pub fn insert(&self, object: ObjectSnapshot) {
        self.changes.borrow_mut().insert(object.name().clone(), Some(object));
    }

    /// Simulates the delete of the object `name`.
    pub fn remove(&self, name: ObjectName) {
        self.changes.borrow_mut().insert(name, None);
    }

    /// Calls `evaluate` while the cluster contains `release_secrets`.
    pub fn run_with_release_secrets<T>(&self, release_secrets: &[&ObjectSnapshot], evaluate: impl FnOnce() -> T) -> T {
        for &secret in release_secrets {
            self.insert(secret.clone());
        }
        let result = evaluate();
        for secret in release_secrets {
            self.changes.borrow_mut().remove(secret.name());
        }
        result
    }

    /// Calls `evaluate` while the simulated updates of the objects `names` are reverted. Their deletes still apply.
    pub fn run_before_updates<T>(&self, names: &[&ObjectName], evaluate: impl FnOnce() -> T) -> T {
        let mut reverted = Vec::new();
        for &name in names {
            if let Entry::Occupied(change) = self.changes.borrow_mut().entry(name.clone())
                && change.get().is_some()
            {
                reverted.push(change.remove_entry());
            }
        }
        let result = evaluate();
        self.changes.borrow_mut().extend(reverted);
        result
    }
}

fn copy_json(object: &ObjectSnapshot) -> Vec<u8> {
    object.to_object().json.as_bytes().into()
}

impl Cluster for SimulatedCluster<'_> {
    fn get(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        let changes = self.changes.borrow();
        let find_change =
            |namespace: &str| changes.get(&ObjectName::new(query.api_version, query.kind, namespace, query.name));
        match query.namespace.and_then(find_change).or_else(|| find_change("")) {
            Some(Some(object)) => return LookupResult::Found(copy_json(object)),
            Some(None) => return LookupResult::NotFound(NotFoundReason::Object),
            None => {}
        }
        match self.stored.get(query) {
            LookupResult::NotFound(NotFoundReason::Kind)
                if self.kinds.find_definition(query.api_version, query.kind).is_some() =>
            {
                LookupResult::NotFound(NotFoundReason::Object)
            }
            result => result,
        }
    }

    fn list(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
        let changes = self.changes.borrow();
        let range_start = ObjectName::new(query.api_version, query.kind, "", "");
        let changes_of_kind = changes
            .range(&range_start..)
            .take_while(|(name, _)| name.kind == range_start.kind && name.group == range_start.group);
        let has_changes = changes_of_kind.clone().next().is_some();
        let mut simulated_items: Vec<Vec<u8>> =
            changes_of_kind.filter_map(|(_, object)| object.as_ref().map(copy_json)).collect();
        simulated_items.retain(|json| matches_label_selector(query.label_selector, json));
        if query.kind == "CustomResourceDefinition" {
            for (crd, _) in &self.kinds.definitions {
                simulated_items.push(build_established_crd(&Kind::from(crd), &crd.served_versions));
            }
        }
        let is_changed = |object: Object<'_>| {
            changes.contains_key(&ObjectName::new(query.api_version, query.kind, &object.namespace, &object.name))
        };
        let is_unchanged = |json: &&[u8]| !has_changes || !Object::parse(json).is_ok_and(is_changed);
        let mut lists = self.lists.borrow_mut();
        match lists.entry(format!("{query:?}")).or_insert_with(|| self.stored.list(query)) {
            LookupResult::Found(list) => LookupResult::Found(build_list_json(
                simulated_items.iter().map(Vec::as_slice).chain(iter_list_items(list).filter(is_unchanged)),
            )),
            result => result.clone(),
        }
    }
}
