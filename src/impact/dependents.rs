//! The objects of other owners that are deleted with the CRDs and Namespaces of a plan.

use std::cell::{Cell, OnceCell};

use super::consent::has_consent;
use super::contents::{ContainedObject, ContentsScanner};
use super::data_owners::DataOwners;
use super::losses::{LossSeverity, Mitigation};
use super::owner_relation::{DeletedOwners, OwnerClassifier, OwnerRelation};
use crate::cascade::cascading_kinds::{NAMESPACES, find_cascading_kind, is_container};
use crate::cascade::plan::DeletionPlan;
use crate::cascade::search::CascadeSearch;
use crate::changeset::actor::Actor;
use crate::cluster::failed_lookups::{FailedLookup, FailedLookups};
use crate::model::cluster::LookupResult;
use crate::model::crd::Crd;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::resolver::OwnerStatus;
use crate::util::cache::KeyedCache;
use crate::util::limits;

/// A summary of the objects of other owners that a change deletes.
#[derive(Default)]
pub struct Dependents {
    /// The CRDs and Namespaces that contain the objects.
    pub containers: Vec<ObjectName>,
    pub object_count: usize,
    /// The kind of the objects, if all have the same.
    pub kind: Option<String>,
    /// The titles of their owners.
    pub owners: Vec<String>,
    /// Whether the search ended before it had seen all objects.
    pub is_truncated: bool,
    /// The mitigation of the first object, if every object has one.
    pub mitigation: Option<Mitigation>,
    /// The most severe lookup error among the contents of the containers.
    pub failed_lookup: Option<FailedLookup>,
}

/// Who has created a dependent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DependentOwner {
    /// A deploy tool, for an owner that the change does not delete.
    Tool,
    /// A person, with kubectl or a similar client.
    Manual,
    /// An operator, or an owner that cannot be determined.
    Unknown,
}

/// One object in a deleted CRD or Namespace. The functions take lookups.
pub struct Dependent<'d> {
    pub owner: DependentOwner,
    /// Returns whether the container is the deleted object itself, and no deploy tool manages it.
    pub is_container_unmanaged: &'d dyn Fn() -> bool,
    /// Returns the highest severity among the data that the object owns.
    pub get_data_severity: &'d dyn Fn() -> LossSeverity,
}

/// The decisions of the rule on dependents. The search ends early once they make a denial certain.
pub struct DependentPolicy<'p> {
    /// Returns the highest severity that the settings allow for an object.
    pub get_max_severity: &'p dyn Fn(&Object<'_>) -> LossSeverity,
    pub classify: fn(&Dependent<'_>) -> LossSeverity,
}

/// Returns whether the change of `actor` is a delete that may cascade to a CRD or a Namespace which others use.
pub fn may_delete_shared_container(actor: &Actor<'_, '_>) -> bool {
    let change = actor.change;
    if !change.is_delete() || actor.uninstalls_leaf() {
        return false;
    }
    let name = change.get_name();
    if name.has_kind(NAMESPACES.kind) {
        return is_managed(actor);
    }
    // A cluster-scoped custom resource may own CRDs. So may any other, which is evaluated only if it needs a plan anyway.
    find_cascading_kind(&name, change.settings).is_some()
        || name.is_custom() && (name.namespace.is_empty() || actor.may_be_implicit())
}

/// Returns whether a deploy tool manages the deleted object. A tool that is deleting it may have stopped listing it.
fn is_managed(actor: &Actor<'_, '_>) -> bool {
    let change = actor.change;
    change.old_claims().iter().any(|claim| change.get_owner_status(claim) != OwnerStatus::Absent)
        || actor.find_own_operation().is_some()
        || actor.controller().is_some()
}

/// The search for the dependents of one plan.
pub(super) struct DependentSearch<'s, 'a> {
    plan: &'s DeletionPlan,
    search: &'s CascadeSearch<'s, 'a>,
    actor: &'s Actor<'s, 'a>,
    policy: &'s DependentPolicy<'s>,
    deleted_owners: DeletedOwners,
    data_owners: DataOwners<'s, 'a>,
    failed_lookups: FailedLookups,
    is_root_managed: OnceCell<bool>,
}

impl<'s, 'a> DependentSearch<'s, 'a> {
    pub fn new(
        plan: &'s DeletionPlan,
        search: &'s CascadeSearch<'s, 'a>,
        actor: &'s Actor<'s, 'a>,
        policy: &'s DependentPolicy<'s>,
    ) -> Self {
        let acting_resource = actor.controller().and_then(|controller| controller.resource.as_ref());
        DependentSearch {
            plan,
            search,
            actor,
            policy,
            deleted_owners: DeletedOwners::from_plan(plan, acting_resource.map(ObjectSnapshot::name)),
            data_owners: DataOwners::new(plan, search, actor),
            failed_lookups: FailedLookups::default(),
            is_root_managed: OnceCell::new(),
        }
    }

    pub fn run(&self) -> Dependents {
        let mut dependents = Dependents::default();
        let mut container_count: usize = 0;
        for (index, step) in self.plan.steps.iter().enumerate() {
            if !is_container(step.object.name()) || has_consent(&self.plan.list_path_objects(index), self.actor) {
                continue;
            }
            // A plan is incomplete only if a loss makes the denial certain.
            let is_denial_certain = dependents.is_blocking() || !self.search.is_complete();
            if container_count >= limits::MAX_SCANNED_CONTAINERS_AFTER_DENIAL && is_denial_certain {
                dependents.is_truncated = true;
                break;
            }
            container_count += 1;
            if self.plan.get_path_to_root(index).all(|step| self.search.verify_step(step)) {
                self.search_container(index, &step.object, &mut dependents);
            }
        }
        dependents.failed_lookup = self.failed_lookups.find_most_severe();
        dependents
    }

    fn is_unmanaged_root(&self, step_index: usize) -> bool {
        step_index == 0 && !*self.is_root_managed.get_or_init(|| is_managed(self.actor))
    }

    /// Adds the objects in `container`, which is at `step_index` in the plan, to `dependents`.
    fn search_container(&self, step_index: usize, container: &ObjectSnapshot, dependents: &mut Dependents) {
        let resolver = self.actor.change.resolver;
        let chain = OwnerClassifier::new(self.plan, step_index, &self.deleted_owners, &self.failed_lookups, resolver);
        let is_blocking = Cell::new(dependents.is_blocking());
        let visited: KeyedCache<()> = KeyedCache::default();
        let confirmed_owners: KeyedCache<()> = KeyedCache::default();
        let is_namespaced = Crd::from_object(&container.to_object()).is_none_or(|crd| crd.namespaced);
        // Returns whether to continue with the next object.
        let mut visit = |content: ContainedObject<'a>| {
            let name = content.object.name();
            visited.set(&[&name.name, if is_namespaced { &name.namespace } else { "" }], ());
            let Some((owner, severity)) = self.classify_content(&content, step_index, &chain) else { return true };
            // A list may still show an object that was just deleted. One get for each owner rules that out.
            if confirmed_owners.get(&[&owner]).is_none() && self.is_obsolete(&content.object, step_index) {
                return true;
            }
            confirmed_owners.set(&[&owner], ());
            dependents.add(
                container.name(),
                if content.is_release { "Helm release" } else { &name.kind },
                owner,
                severity,
            );
            is_blocking.set(dependents.is_blocking());
            !dependents.is_blocking()
                || dependents.object_count < limits::MAX_COUNTED_OBJECTS
                    && dependents.owners.len() < limits::MAX_COUNTED_OWNERS
                    && resolver.lookups.get_remaining_budget() >= limits::MAX_OWNER_CHAIN_DEPTH
        };
        let contents = ContentsScanner {
            resolver,
            failed_lookups: &self.failed_lookups,
            is_uninstalled_by_plan: &|labels| self.deleted_owners.contains_release(labels),
            is_denial_certain: &|| is_blocking.get(),
        };
        let mut is_complete = contents.visit_contents(container, &mut visit);
        if is_complete {
            // If its kind is not granted and no inventory lists it, only the data that an object owns reveals it.
            let mut unvisited = self.data_owners.list_resources(container.name());
            unvisited.retain(|object| visited.get(&[&object.name().name, &object.name().namespace]).is_none());
            is_complete = unvisited.into_iter().all(|object| visit(contents.attach_claims(object)));
        }
        dependents.is_truncated |= !is_complete;
        match chain.unclaimed_lookup_error.get() {
            // An object that was created manually would only have been a warning here.
            Some(_) if self.is_unmanaged_root(step_index) => {
                resolver.lookups.audit.note_limit("its objects could not all be looked up");
            }
            Some(error) => self.failed_lookups.add("its objects", error),
            None => {}
        }
    }

    /// Returns the title of the owner of `content` and the severity of its deletion, or `None` if it is not reported.
    fn classify_content(
        &self,
        content: &ContainedObject<'a>,
        step_index: usize,
        chain: &OwnerClassifier<'_, 'a>,
    ) -> Option<(String, LossSeverity)> {
        let object = content.object.to_object();
        let max_severity = (self.policy.get_max_severity)(&object);
        if max_severity == LossSeverity::Ignored
            || object.is_terminating
            || self.has_consent(&content.object, step_index)
        {
            return None;
        }
        let (owner, title) = match chain.classify(content) {
            OwnerRelation::SameOwner => return None,
            OwnerRelation::OtherOwner(claim) => (DependentOwner::Tool, claim.format_title()),
            OwnerRelation::AppliedManually => (DependentOwner::Manual, Dependents::MANUAL_OWNER.to_owned()),
            OwnerRelation::Unowned => (DependentOwner::Unknown, Dependents::UNKNOWN_OWNER.to_owned()),
        };
        let severity = (self.policy.classify)(&Dependent {
            owner,
            is_container_unmanaged: &|| self.is_unmanaged_root(step_index),
            get_data_severity: &|| self.data_owners.get_data_severity(content.object.name()),
        });
        match (severity, max_severity) {
            (LossSeverity::Ignored, _) => None,
            (_, LossSeverity::Blocking) => Some((title, severity)),
            _ => Some((title, max_severity)),
        }
    }

    fn has_consent(&self, object: &ObjectSnapshot, step_index: usize) -> bool {
        has_consent(&[vec![object], self.plan.list_path_objects(step_index)].concat(), self.actor)
    }

    /// Returns whether a get shows that the `listed` object is deleted, is terminating or has a consent.
    fn is_obsolete(&self, listed: &ObjectSnapshot, step_index: usize) -> bool {
        if !listed.is_observed() {
            return false;
        }
        match self.actor.change.lookups.get_object(listed.api_version(), listed.name(), &[]) {
            LookupResult::Found(current) => {
                current.to_object().is_terminating || self.has_consent(&current, step_index)
            }
            LookupResult::NotFound(_) => true,
            LookupResult::Error(_) => false,
        }
    }
}

impl Dependents {
    /// The entry of `owners` for the objects that were created manually.
    pub const MANUAL_OWNER: &str = "kubectl users";
    /// The entry of `owners` for the objects whose owner cannot be determined.
    pub const UNKNOWN_OWNER: &str = "an unknown owner";

    /// Returns whether the dependents are reported as a denial.
    pub fn is_blocking(&self) -> bool {
        self.object_count > 0 && self.mitigation.is_none()
    }

    fn add(&mut self, container: &ObjectName, kind: &str, owner: String, severity: LossSeverity) {
        if self.object_count == 0 || severity == LossSeverity::Blocking {
            self.mitigation = severity.get_mitigation();
        }
        if self.object_count == 0 {
            self.kind = Some(kind.to_owned());
        } else if self.kind.as_deref() != Some(kind) {
            self.kind = None;
        }
        self.object_count += 1;
        if !self.containers.contains(container) {
            self.containers.push(container.clone());
        }
        if !self.owners.contains(&owner) {
            self.owners.push(owner);
        }
    }
}
