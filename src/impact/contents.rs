//! Enumerates the objects in a CRD or a Namespace, in order to find their owners. No keep annotation retains these
//! objects when the container is deleted.

use crate::cascade::cascading_kinds::list_tool_kinds;
use crate::cascade::data_lookups::DataKindLookups;
use crate::cascade::workloads::WORKLOADS;
use crate::cluster::failed_lookups::FailedLookups;
use crate::model::cluster::{ListQuery, LookupResult};
use crate::model::crd::Crd;
use crate::model::helm::{NAMESPACE_ANNOTATION, ReleaseId, ReleaseSecretMetadata};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::{OwnershipClaim, list_claims};
use crate::ownership::release_secrets::filter_latest_revisions;
use crate::ownership::resolver::OwnerResolver;
use crate::ownership::resources::TargetCluster;
use crate::tools::PVC_KIND;
use crate::util::collections::sort_items;
use crate::util::limits;

/// The list query for CronJobs. They are never ready, but show the owners in a Namespace.
pub const CRON_JOBS: ListQuery<'static> = ListQuery::from_kind("batch/v1", "CronJob", &[]);

/// An object in a CRD or a Namespace.
pub struct ContainedObject<'a> {
    pub object: ObjectSnapshot,
    pub claims: Vec<OwnershipClaim<'a>>,
    /// Whether `object` is a release Secret, which represents its Helm release.
    pub is_release: bool,
}

/// Enumerates the objects in a container.
pub struct ContentsScanner<'c, 'a> {
    pub resolver: &'c OwnerResolver<'a>,
    pub failed_lookups: &'c FailedLookups,
    /// Returns whether the plan uninstalls a release anyway, so that its release Secret need not be read.
    pub is_uninstalled_by_plan: &'c dyn Fn(&ReleaseSecretMetadata) -> bool,
    /// Returns whether a denial is certain, so that further search only adds owners to the message.
    pub is_denial_certain: &'c dyn Fn() -> bool,
}

/// Receives each object, and returns `false` to stop the enumeration.
type Visitor<'v, 'a> = &'v mut dyn FnMut(ContainedObject<'a>) -> bool;

impl<'a> ContentsScanner<'_, 'a> {
    /// Calls `visitor` for the objects in `container`, starting with those most likely to have another owner. Returns
    /// `false` if the enumeration stopped early, as do the other `visit_*` methods.
    pub fn visit_contents(&self, container: &ObjectSnapshot, visitor: Visitor<'_, 'a>) -> bool {
        match Crd::from_object(&container.to_object()) {
            Some(crd) => self.visit_instances(&crd, &container.to_object(), visitor),
            None if container.name().has_kind(Crd::KIND) => true,
            None => self.visit_namespace(&container.name().name, visitor),
        }
    }

    /// Visits those of `objects` that have a claim, and then the rest.
    fn visit_claimed_first<'f>(
        &self,
        objects: impl Iterator<Item = &'f ObjectSnapshot>,
        visitor: Visitor<'_, 'a>,
    ) -> bool {
        let mut unclaimed = Vec::new();
        for object in objects {
            let contained = self.attach_claims(object.clone());
            if contained.claims.is_empty() {
                unclaimed.push(contained);
            } else if !visitor(contained) {
                return false;
            }
        }
        unclaimed.into_iter().all(visitor)
    }

    /// Returns `object` with its claims.
    pub fn attach_claims(&self, object: ObjectSnapshot) -> ContainedObject<'a> {
        ContainedObject { claims: list_claims(&object.to_object(), &self.resolver.settings), object, is_release: false }
    }

    /// Visits the Helm releases, the PVCs, the workloads and the tools' resources in `namespace`.
    fn visit_namespace(&self, namespace: &str, visitor: Visitor<'_, 'a>) -> bool {
        if !self.visit_releases(namespace, visitor) {
            return false;
        }
        let resolver = self.resolver;
        let pvcs = DataKindLookups::new(resolver).list(&ObjectName::new("v1", PVC_KIND, "", ""));
        let mut results = vec![self.failed_lookups.track_required(PVC_KIND, pvcs)];
        for query in WORKLOADS.iter().chain([&CRON_JOBS]) {
            results.push(self.failed_lookups.track_required(query.kind, resolver.lookups.list_objects(query)));
        }
        for kind in list_tool_kinds(&resolver.settings) {
            results.push(
                self.failed_lookups
                    .track_optional(kind.kind, resolver.lookups.list_objects(&resolver.resources.build_query(kind))),
            );
        }
        let listings: Vec<_> = results.into_iter().filter_map(LookupResult::into_option).collect();
        self.visit_claimed_first(listings.iter().flat_map(|listing| listing.filter_by_namespace(namespace)), visitor)
    }

    /// Visits the latest release Secret of each installed Helm release that is stored in `namespace`.
    fn visit_releases(&self, namespace: &str, visitor: Visitor<'_, 'a>) -> bool {
        let release_secrets = &self.resolver.release_secrets;
        let current = self
            .failed_lookups
            .track_required("Secret", release_secrets.list_current())
            .into_option()
            .unwrap_or_default();
        for listed in filter_latest_revisions(&current) {
            if listed.namespace != namespace || (self.is_uninstalled_by_plan)(listed) {
                continue;
            }
            let Some(latest) =
                self.failed_lookups.track_required("Secret", release_secrets.get_latest_revision(listed)).into_option()
            else {
                continue;
            };
            if latest.metadata.status == "uninstalled" {
                continue;
            }
            let storage_id = ReleaseId { namespace: namespace.into(), name: listed.release_name.clone() };
            let owner_id = latest.get_release_id().unwrap_or(&storage_id).to_owner_id();
            let claims = OwnershipClaim::from_owner_id(&owner_id, &self.resolver.settings).into_iter().collect();
            let object = ObjectSnapshot::from_name("v1", listed.get_secret_name(latest.metadata.revision));
            if !visitor(ContainedObject { object, claims, is_release: true }) {
                return false;
            }
        }
        true
    }

    /// Visits the custom resources of `crd`, which was parsed from `crd_object`.
    fn visit_instances(&self, crd: &Crd, crd_object: &Object<'_>, visitor: Visitor<'_, 'a>) -> bool {
        match self.resolver.lookups.list_objects(&ListQuery::from_kind(&crd.get_api_version(), &crd.kind, &[])) {
            LookupResult::Found(listing) => self.visit_claimed_first(listing.iter(), visitor),
            LookupResult::NotFound(_) => true,
            LookupResult::Error(error) => {
                // The fallback finds only objects that a deploy tool lists, so the error is still reported.
                self.failed_lookups.add(&crd.kind, error);
                self.visit_inventory_entries(crd, visitor) && self.visit_manifest_entries(crd, crd_object, visitor)
            }
        }
    }

    /// Visits the custom resources of `crd` that the inventories of the tools' resources list.
    fn visit_inventory_entries(&self, crd: &Crd, visitor: Visitor<'_, 'a>) -> bool {
        let resources = &self.resolver.resources;
        for tool in self.resolver.settings.list_tools().filter(|tool| tool.has_object_inventory()) {
            let kind = tool.resource.unwrap_or_default().kind;
            let listing =
                self.failed_lookups.track_optional(kind, resources.list_all(tool)).into_option().unwrap_or_default();
            for resource in listing.iter() {
                if !resource.contains_text(&crd.kind)
                    || resources.get_target_cluster(&resource.to_object()) == TargetCluster::Remote
                {
                    continue;
                }
                let entries = resources.get_inventory(tool, resource).unwrap_or_default();
                let claims = vec![OwnershipClaim::from_resource(tool, resource.name())];
                for entry in entries.iter().filter(|entry| entry.is_persistent && is_instance_of(crd, &entry.name)) {
                    if !visitor(ContainedObject {
                        object: entry.to_placeholder(),
                        claims: claims.clone(),
                        is_release: false,
                    }) {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Visits the custom resources of `crd` that the manifests of Helm releases list.
    fn visit_manifest_entries(&self, crd: &Crd, crd_object: &Object<'_>, visitor: Visitor<'_, 'a>) -> bool {
        let current = self
            .failed_lookups
            .track_required("Secret", self.resolver.release_secrets.list_current())
            .into_option()
            .unwrap_or_default();
        let mut remaining_after_denial = limits::MAX_SEARCHED_SECRETS_AFTER_DENIAL;
        for history in rank_histories(&current, crd_object) {
            let deployed = history.iter().rfind(|labels| labels.is_deployed());
            // This includes a release that is being uninstalled: its objects have no other owner, even if they own data.
            let newer = history.last().filter(|labels| !labels.is_deployed() && labels.status != "uninstalled");
            for listed in deployed.into_iter().chain(newer) {
                if (self.is_denial_certain)() {
                    remaining_after_denial = remaining_after_denial.saturating_sub(1);
                }
                if remaining_after_denial == 0 || !self.visit_revision(crd, listed, visitor) {
                    return false;
                }
            }
        }
        true
    }

    /// Visits the custom resources of `crd` in the manifest of the revision `listed`.
    fn visit_revision(&self, crd: &Crd, listed: &ReleaseSecretMetadata, visitor: Visitor<'_, 'a>) -> bool {
        let release_secrets = &self.resolver.release_secrets;
        if self.failed_lookups.track_required("Secret", release_secrets.may_contain_kind(listed, &crd.kind))
            != LookupResult::Found(true)
        {
            return true;
        }
        let Some(revision) = self
            .failed_lookups
            .track_required("Secret", release_secrets.read_revision_for_search(listed))
            .into_option()
        else {
            return true;
        };
        let Some(release) = revision.get_release_id() else { return true };
        for entry in revision.list_entries() {
            if is_instance_of(crd, &entry.to_object_name())
                && !visitor(self.attach_claims(ObjectSnapshot::from_manifest_entry(entry, release)))
            {
                return false;
            }
        }
        true
    }
}

/// Returns the revisions of each release in `sorted_labels`, starting with the releases most likely to list an object of
/// `crd`: those written since it was created, among these the ones beside its operator, and then the newest.
fn rank_histories<'l>(
    sorted_labels: &'l [ReleaseSecretMetadata],
    crd: &Object<'_>,
) -> Vec<&'l [ReleaseSecretMetadata]> {
    let crd_creation_time = crd.get_creation_time();
    let operator_namespace = crd.annotations.get(NAMESPACE_ANNOTATION).unwrap_or_default();
    let get_score = |history: &[ReleaseSecretMetadata]| {
        let latest = history.last()?;
        Some((latest.changed_at >= crd_creation_time, latest.namespace == operator_namespace, latest.changed_at))
    };
    let histories: Vec<&[ReleaseSecretMetadata]> =
        sorted_labels.chunk_by(ReleaseSecretMetadata::is_same_release).collect();
    sort_items(histories, |left, right| get_score(right).cmp(&get_score(left)))
}

fn is_instance_of(crd: &Crd, name: &ObjectName) -> bool {
    crd.defines_kind(&name.group, &name.kind)
}
