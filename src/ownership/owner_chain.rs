//! The single steps from an object to its owners. Every traversal of an ownership chain is built from these.

use std::rc::Rc;

use super::claims::{OwnershipClaim, find_tool_claim};
use super::resolver::{OwnerResolver, OwnerStatus};
use crate::cluster::failed_lookups::FailedLookups;
use crate::model::cluster::{LookupResult, NotFoundReason};
use crate::model::helm::{self, ReleaseId, Revision};
use crate::model::name::ObjectName;
use crate::model::object::{Object, OwnerReference};
use crate::model::snapshot::ObjectSnapshot;

/// Returns the namespace of the resource, such as a HelmRelease, that drives the Helm release among `claims`.
pub(crate) fn get_driver_namespace<'c>(claims: &'c [OwnershipClaim<'_>]) -> Option<&'c str> {
    let driver = claims.iter().find(|claim| claim.definition.drives_helm())?;
    Some(driver.split_identity()?.0)
}

impl<'a> OwnerResolver<'a> {
    /// Returns those of `claims`, which are all claims on `object`, whose owner is not known to be absent.
    pub(crate) fn list_live_claims<'c, 'd>(
        &self,
        claims: &'c [OwnershipClaim<'d>],
        object: &ObjectName,
    ) -> Vec<&'c OwnershipClaim<'d>> {
        claims
            .iter()
            .filter(|claim| self.get_owner_status_with_claims(claim, claims, object) != OwnerStatus::Absent)
            .collect()
    }

    /// Gets the resource that `claim` names. Among resources with the same name, the one that lists `object` is preferred.
    pub(crate) fn find_resource(
        &self,
        claim: &OwnershipClaim<'_>,
        object: Option<&ObjectName>,
    ) -> LookupResult<ObjectSnapshot> {
        self.resources.find_by_claim(claim, object)
    }

    /// Gets the latest revision of the Helm release that `claim` names. `claims` are all claims on the same object.
    pub(crate) fn find_release(
        &self,
        claim: &OwnershipClaim<'_>,
        claims: &[OwnershipClaim<'_>],
    ) -> LookupResult<Rc<Revision>> {
        if claim.definition.tool != helm::TOOL {
            return LookupResult::NotFound(NotFoundReason::Kind);
        }
        let Some(id) = ReleaseId::parse(&claim.identity) else { return LookupResult::NotFound(NotFoundReason::Kind) };
        self.release_secrets.find_installed_release(&id, get_driver_namespace(claims))
    }

    /// Returns the owner, such as a HelmRelease, that currently drives the Helm release `name` whose release Secrets
    /// are in `namespace`. A get confirms the result.
    pub fn find_active_driver(&self, namespace: &str, name: &str) -> Option<OwnershipClaim<'a>> {
        let (tool, resource) = self.resources.list_active_drivers(namespace, name).into_iter().next()?;
        Some(OwnershipClaim::from_resource(tool, resource.name()))
    }

    /// Returns the owner that drives the Helm release `release` according to a list. Only the tools without a claim in
    /// `claims` are searched.
    pub(crate) fn find_undeclared_driver(
        &self,
        release: &OwnershipClaim<'_>,
        claims: &[OwnershipClaim<'_>],
    ) -> Option<OwnershipClaim<'a>> {
        for tool in self.settings.list_tools() {
            if tool.drives_helm()
                && find_tool_claim(claims, tool.tool).is_none()
                && let Some(drivers) = self.resources.list_drivers(tool, &release.id).into_option()
                && let Some(driver) = drivers.first()
            {
                return Some(OwnershipClaim::from_resource(tool, driver.name()));
            }
        }
        None
    }

    /// Gets the object with the name in `reference`, regardless of its uid. `namespace` is that of the dependent.
    pub(crate) fn get_referenced_owner(
        &self,
        reference: &OwnerReference<'_>,
        namespace: &str,
    ) -> LookupResult<ObjectSnapshot> {
        self.resources.get(&reference.api_version, &ObjectName::from_owner_reference(reference, namespace))
    }

    /// Returns the metadata of the object with the name in `reference`, which may come from a cached list. `namespace`
    /// is that of the dependent. Transient errors are added to `failed_lookups`.
    pub(crate) fn find_referenced_owner(
        &self,
        reference: &OwnerReference<'_>,
        namespace: &str,
        failed_lookups: &FailedLookups,
    ) -> Option<ObjectSnapshot> {
        let name = ObjectName::from_owner_reference(reference, namespace);
        failed_lookups
            .track_optional(&name.kind, self.lookups.find_object(&reference.api_version, &name, &[]))
            .into_option()
    }

    /// Returns the owner whose inventory lists the unclaimed object `object`. Argo CD can track objects by a label,
    /// which is not a claim. Transient errors are added to `failed_lookups`.
    pub(crate) fn find_inventory_owner(
        &self,
        object: &ObjectName,
        failed_lookups: &FailedLookups,
    ) -> Option<OwnershipClaim<'a>> {
        for tool in self.settings.list_tools() {
            if tool.names_object
                && tool.has_object_inventory()
                && let Some(kind) = tool.resource
                && let Some(resources) = failed_lookups
                    .track_optional(kind.kind, self.resources.find_by_inventory_entry(tool, object))
                    .into_option()
                && let Some(resource) = resources.first()
            {
                return Some(OwnershipClaim::from_resource(tool, resource.name()));
            }
        }
        None
    }

    /// Returns whether a person has created `object` with kubectl, Terraform or Pulumi, according to its
    /// `managedFields` and its annotations.
    pub fn is_applied_manually(object: &Object<'_>) -> bool {
        object.is_manually_created()
    }
}
