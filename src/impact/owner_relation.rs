//! Classifies the objects in a deleted CRD or Namespace by owner. It follows each ownership chain: for example from a
//! Deployment to its Helm release, to the HelmRelease, to the Kustomization.

use std::cell::Cell;

use crate::cascade::plan::DeletionPlan;
use crate::cluster::failed_lookups::FailedLookups;
use crate::expr::ObjectView;
use crate::impact::contents::ContainedObject;
use crate::model::cluster::{LookupError, LookupResult};
use crate::model::helm::{self, ReleaseSecretMetadata};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::{OwnershipClaim, list_claims};
use crate::ownership::resolver::OwnerResolver;
use crate::util::cache::KeyedCache;
use crate::util::limits;

/// The relation between the owner of an object and the owner of its container, which is a CRD or a Namespace.
#[derive(Clone, PartialEq)]
pub enum OwnerRelation<'a> {
    /// The object belongs to an owner of the container, or to an owner that is deleted anyway.
    SameOwner,
    /// The object is internal state of an operator, or no longer exists.
    Unowned,
    /// No tool claims the object, and a person has applied it.
    AppliedManually,
    OtherOwner(OwnershipClaim<'a>),
}

/// Computes the [`OwnerRelation`] of the objects in one container.
pub struct OwnerClassifier<'c, 'a> {
    resolver: &'c OwnerResolver<'a>,
    failed_lookups: &'c FailedLookups,
    /// The claims on the container, and on the objects whose deletes cascade to it.
    container_claims: Vec<OwnershipClaim<'a>>,
    deleted_owners: &'c DeletedOwners,
    /// The remaining number of gets for unclaimed objects.
    unclaimed_get_budget: Cell<usize>,
    /// The first transient error of those gets. The object that it concerns may have been applied manually.
    pub unclaimed_lookup_error: Cell<Option<LookupError>>,
}

/// The owners that a plan deletes intentionally, and not as contents of a CRD or a Namespace.
#[derive(Default)]
pub struct DeletedOwners {
    /// By `metadata.name`: the resources whose deletes cascade, and the one on whose behalf a controller deletes.
    resources: KeyedCache<Vec<ObjectName>>,
    /// The owners that those resources drive, by owner id and, for a Helm release, also by storage namespace and name.
    driven_owners: KeyedCache<()>,
    /// The names of all objects in the plan.
    planned_objects: KeyedCache<()>,
}

impl DeletedOwners {
    /// Collects the owners from `plan`. `acting_resource` is the resource on whose behalf a controller deletes.
    pub fn from_plan(plan: &DeletionPlan, acting_resource: Option<&ObjectName>) -> Self {
        let deleted = DeletedOwners::default();
        if let Some(name) = acting_resource {
            deleted.resources.push(&[&name.name], name.clone());
        }
        for step in &plan.steps {
            deleted.planned_objects.set(&step.object.name().as_key(), ());
        }
        for (index, driven_owners) in &plan.teardowns {
            let Some(step) = plan.steps.get(*index).filter(|step| !step.is_via_container) else { continue };
            deleted.resources.push(&[&step.object.name().name], step.object.name().clone());
            for driven in driven_owners {
                deleted.driven_owners.set(&[&driven.owner_id], ());
                if let Some((id, storage_namespace)) = &driven.release {
                    deleted.driven_owners.set(&[storage_namespace, &id.name], ());
                }
            }
        }
        deleted
    }

    /// Returns whether the plan uninstalls the release whose release Secret has `labels`.
    pub fn contains_release(&self, labels: &ReleaseSecretMetadata) -> bool {
        self.driven_owners.get(&[&labels.namespace, &labels.release_name]).is_some()
    }

    /// Returns whether the object `name` is in the plan.
    pub fn contains_object(&self, name: &ObjectName) -> bool {
        self.planned_objects.get(&name.as_key()).is_some()
    }

    /// Returns whether the plan deletes the owner that `claim` names.
    pub fn contains_owner(&self, claim: &OwnershipClaim<'_>) -> bool {
        let name = claim.split_identity().map_or(&*claim.identity, |(_, name)| name);
        self.driven_owners.get(&[&claim.id]).is_some()
            || self.resources.get(&[name]).unwrap_or_default().iter().any(|resource| claim.matches_resource(resource))
    }
}

impl<'c, 'a> OwnerClassifier<'c, 'a> {
    /// Creates the classifier for the container at `index` in `plan`.
    pub fn new(
        plan: &DeletionPlan,
        index: usize,
        deleted_owners: &'c DeletedOwners,
        failed_lookups: &'c FailedLookups,
        resolver: &'c OwnerResolver<'a>,
    ) -> Self {
        OwnerClassifier {
            resolver,
            failed_lookups,
            container_claims: plan
                .get_path_to_root(index)
                .flat_map(|step| list_claims(&step.object.to_object(), &resolver.settings))
                .collect(),
            deleted_owners,
            unclaimed_get_budget: Cell::new(limits::MAX_UNCLAIMED_OBJECT_LOOKUPS),
            unclaimed_lookup_error: Cell::new(None),
        }
    }

    /// Returns the relation between the owner of `contained` and the owner of the container.
    pub fn classify(&self, contained: &ContainedObject<'a>) -> OwnerRelation<'a> {
        match contained.claims.first() {
            Some(release) if contained.is_release => self.classify_owner(release, &contained.claims, 0),
            _ => self.classify_object(&contained.object, &contained.claims, 0),
        }
    }

    /// Classifies `object`, whose claims are `claims`. `depth` is the number of parents followed so far.
    fn classify_object(
        &self,
        object: &ObjectSnapshot,
        claims: &[OwnershipClaim<'a>],
        depth: usize,
    ) -> OwnerRelation<'a> {
        if claims.iter().any(|claim| self.is_same_owner(claim)) {
            return OwnerRelation::SameOwner;
        }
        let live_claims = self.resolver.list_live_claims(claims, object.name());
        if depth >= limits::MAX_OWNER_CHAIN_DEPTH {
            return OwnerRelation::Unowned;
        }
        let Some(&first_claim) = live_claims.first() else { return self.classify_unclaimed(object, depth) };
        if live_claims.iter().any(|claim| self.is_owner_deleted(claim, claims, depth)) {
            return OwnerRelation::SameOwner;
        }
        OwnerRelation::OtherOwner(first_claim.clone())
    }

    /// Classifies the ancestor `parent` of an object at `depth`.
    fn classify_parent(&self, parent: &ObjectSnapshot, depth: usize) -> OwnerRelation<'a> {
        self.classify_object(parent, &list_claims(&parent.to_object(), &self.resolver.settings), depth + 1)
    }

    /// Classifies an object that is known to belong to the owner that `claim` names.
    fn classify_owner(
        &self,
        claim: &OwnershipClaim<'a>,
        claims: &[OwnershipClaim<'a>],
        depth: usize,
    ) -> OwnerRelation<'a> {
        if self.is_owner_deleted(claim, claims, depth) {
            OwnerRelation::SameOwner
        } else {
            OwnerRelation::OtherOwner(claim.clone())
        }
    }

    /// Classifies `listed`, which has no live claim, by its controller, by the inventories, or by its field managers.
    fn classify_unclaimed(&self, listed: &ObjectSnapshot, depth: usize) -> OwnerRelation<'a> {
        let object = listed.to_object();
        if let Some(controller) = object.iter_controller_references().next() {
            return match self.resolver.find_referenced_owner(controller, &object.namespace, self.failed_lookups) {
                Some(parent) if !parent.to_object().is_terminating => self.classify_parent(&parent, depth),
                _ => OwnerRelation::Unowned,
            };
        }
        // Argo CD also writes kubectl's annotation, so the inventories take precedence. It tracks only objects with labels.
        if !object.labels.is_empty()
            && let Some(owner) = self.resolver.find_inventory_owner(listed.name(), self.failed_lookups)
        {
            return self.classify_owner(&owner, &[], depth);
        }
        let is_applied_manually = object.is_manually_created()
            || self.get_full_metadata(listed).is_some_and(|current| current.to_object().is_manually_created());
        if is_applied_manually { OwnerRelation::AppliedManually } else { OwnerRelation::Unowned }
    }

    /// Returns whether `claim` names an owner of the container, or an owner that the plan deletes. It performs no lookup.
    fn is_same_owner(&self, claim: &OwnershipClaim<'_>) -> bool {
        self.container_claims.iter().any(|other| other.id == claim.id) || self.deleted_owners.contains_owner(claim)
    }

    /// Returns whether the owner that `claim` names is that of the container, is terminating or unmanaged, or is deleted
    /// by the plan. `claims` are all claims on the same object.
    fn is_owner_deleted(&self, claim: &OwnershipClaim<'a>, claims: &[OwnershipClaim<'a>], depth: usize) -> bool {
        if self.is_same_owner(claim) {
            return true;
        }
        if claim.definition.tool == helm::TOOL {
            let latest = self.resolver.find_release(claim, claims).into_option();
            if latest.is_some_and(|latest| latest.metadata.status == "uninstalling") {
                return true;
            }
            let driver = self.resolver.find_undeclared_driver(claim, claims);
            return driver.is_some_and(|driver| self.is_owner_deleted(&driver, claims, depth));
        }
        let LookupResult::Found(resource) = self.resolver.find_resource(claim, None) else { return false };
        let object = resource.to_object();
        let managed_condition = claim.definition.deletes.and_then(|deletes| deletes.managed);
        let is_unmanaged = managed_condition.is_some() && !ObjectView::new(&object).satisfies(managed_condition);
        if object.is_terminating || is_unmanaged {
            return true;
        }
        let is_in_plan = self.deleted_owners.contains_object(resource.name());
        is_in_plan && self.classify_parent(&resource, depth) == OwnerRelation::SameOwner
    }

    /// Gets `listed` if it is a list item, since those lack both `managedFields` and kubectl's annotation.
    fn get_full_metadata(&self, listed: &ObjectSnapshot) -> Option<ObjectSnapshot> {
        if !listed.is_observed() || listed.to_object().iter_managed_fields().next().is_some() {
            return None;
        }
        let result = match self.unclaimed_get_budget.get().checked_sub(1) {
            Some(remaining_gets) => {
                self.unclaimed_get_budget.set(remaining_gets);
                self.resolver.lookups.get_object(listed.api_version(), listed.name(), &[])
            }
            None => LookupResult::Error(LookupError::LimitExceeded),
        };
        if self.unclaimed_lookup_error.get().is_none() {
            self.unclaimed_lookup_error.set(result.get_error().filter(|error| !error.is_permission_denied()));
        }
        result.into_option()
    }
}
