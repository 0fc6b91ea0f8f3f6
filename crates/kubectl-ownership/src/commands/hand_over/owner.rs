//! The old or the new owner of a hand-over.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail};
use ownership_guard::helm::{self, Release, ReleaseId, ReleaseIndex};
use ownership_guard::text::format_name_list;
use ownership_guard::{
    Inventory, LookupResult, MarkerKey, Object, ObjectName, ObjectSnapshot, OwnerResolver, OwnershipClaim, Settings,
    list_claims,
};
use serde_json::{Map, Value};

use crate::findings::stored::ClusterSnapshot;
use crate::source::{Source, get_api_version};

/// An owner that the user named, with the objects that it lists.
pub struct TransferOwner<'a> {
    /// The claim of the named owner, followed by that of the Helm release that it manages, if any.
    pub claims: Vec<OwnershipClaim<'a>>,
    /// The inventory in the owner's resource, if it has one.
    pub inventory: Option<Inventory<'a>>,
    /// The Helm release that the owner is or manages.
    pub release_id: Option<ReleaseId>,
    releases: Rc<ReleaseIndex>,
    /// The `apiVersion` and name of each object that the owner lists.
    pub listed_objects: Vec<(String, ObjectName)>,
    /// The indexes into `listed_objects`, keyed by `metadata.name`.
    indexes_by_name: HashMap<String, Vec<usize>>,
}

impl<'a> TransferOwner<'a> {
    /// Loads the owner `id` from `source`. `default_release` is the release that the owner will manage if its inventory
    /// names none.
    pub fn load(
        id: &str,
        default_release: Option<&ReleaseId>,
        source: &dyn Source,
        resolver: &OwnerResolver<'_>,
        tools: &Settings<'a>,
    ) -> Result<Self> {
        let claim = parse_owner_id(id, tools)?;
        let inventory = match Inventory::from_claim(&claim, resolver) {
            // The owner may be active, in which case it would adopt its objects again or delete them.
            LookupResult::Error(_) if source.is_live() => {
                bail!("{} cannot be read: {}", claim.format_title(), source.describe_lookup_errors()?.join("; "))
            }
            result => result.into_option(),
        };
        let release_id = resolve_release_id(&claim, inventory.as_ref(), default_release)?;
        let manages_release = claim.definition.requires == Some(helm::TOOL);
        let mut claims = vec![claim];
        let mut releases = Rc::default();
        if let Some(release_id) = &release_id {
            releases = source.list_releases(Some(&release_id.name), Some(&release_id.namespace))?;
            if manages_release {
                claims.extend(OwnershipClaim::from_owner_id(&release_id.to_owner_id(), tools));
            }
        }

        let mut owner = TransferOwner {
            claims,
            inventory,
            release_id,
            releases,
            listed_objects: Vec::new(),
            indexes_by_name: HashMap::new(),
        };
        owner.listed_objects = owner.list_objects(source, tools)?;
        for (index, (_, object)) in owner.listed_objects.iter().enumerate() {
            owner.indexes_by_name.entry(object.name.clone()).or_default().push(index);
        }
        Ok(owner)
    }

    /// Returns the `apiVersion` and name of each object in the owner's release or inventory. If its tool has neither,
    /// scans `source` for the objects that it claims.
    fn list_objects(&self, source: &dyn Source, tools: &Settings<'_>) -> Result<Vec<(String, ObjectName)>> {
        if let Some(release) = self.release() {
            return Ok(release
                .get_current_revision()
                .objects
                .iter()
                .map(|entry| (entry.api_version.clone(), entry.to_object_name()))
                .collect());
        }
        if let Some(inventory) = &self.inventory {
            return Ok(inventory.objects.clone());
        }
        if self.has_object_list() {
            return Ok(Vec::new());
        }
        let store = ClusterSnapshot::new(source, None)?.inventory;
        let claimed = store.objects().filter(|object| self.claims_object(object, tools));
        Ok(claimed.map(|object| (get_api_version(&object), ObjectName::from_object(&object))).collect())
    }

    /// Returns the claim of the owner that the user named.
    pub fn claim(&self) -> &OwnershipClaim<'a> {
        &self.claims[0]
    }

    /// Returns the owner's name for use in messages.
    pub fn title(&self) -> String {
        self.claim().format_title()
    }

    /// Returns the Helm release that the owner is or manages, if it exists.
    pub fn release(&self) -> Option<&Release> {
        self.releases.get(self.release_id.as_ref()?)
    }

    /// Returns whether the owner lists its objects in a release Secret or an inventory. Otherwise only their labels and
    /// annotations identify them.
    pub fn has_object_list(&self) -> bool {
        self.release_id.is_some() || self.claim().definition.inventory.is_some()
    }

    /// Returns whether `object` is among the objects that the owner lists.
    pub fn lists_object(&self, object: &ObjectName) -> bool {
        let Some(indexes) = self.indexes_by_name.get(&object.name) else { return false };
        indexes.iter().any(|index| self.listed_objects[*index].1.refers_to(object))
    }

    /// Returns whether the labels and annotations of `object` name this owner.
    pub fn claims_object(&self, object: &Object<'_>, tools: &Settings<'_>) -> bool {
        list_claims(object, tools).iter().any(|claim| claim.id == self.claim().id)
    }

    /// Returns the labels and the annotations of a merge patch that removes this owner's ownership metadata from
    /// `object`. The keys of a tool that `other` also uses are retained.
    pub fn build_disown_patch(
        &self,
        other: &TransferOwner<'_>,
        object: &Object<'_>,
    ) -> (Map<String, Value>, Map<String, Value>) {
        let mut labels = Map::new();
        let mut annotations = Map::new();
        for claim in &self.claims {
            if other.claims.iter().any(|other_claim| other_claim.definition.tool == claim.definition.tool) {
                continue;
            }
            for key in claim.definition.list_marker_keys() {
                match key {
                    // Charts set this label regardless of the tool that deploys them.
                    MarkerKey::Label(helm::MANAGED_BY_LABEL) => {}
                    MarkerKey::Label(key) if object.labels.has_value(key) => {
                        labels.insert(key.into(), Value::Null);
                    }
                    MarkerKey::Annotation(key) if object.annotations.has_value(key) => {
                        annotations.insert(key.into(), Value::Null);
                    }
                    MarkerKey::Label(_) | MarkerKey::Annotation(_) => {}
                }
            }
        }
        (labels, annotations)
    }

    /// Returns whether the owner has adopted `stored`. A release must also be deployed and list the object, because a
    /// Helm operation can still fail after it has written the object.
    pub fn has_adopted(&self, stored: &ObjectSnapshot, tools: &Settings<'_>) -> bool {
        if !self.claims_object(&stored.to_object(), tools) {
            return false;
        }
        if self.release_id.is_none() {
            return true;
        }
        let is_deployed = self.release().is_some_and(|release| release.latest.metadata.status == "deployed");
        is_deployed && self.lists_object(stored.name())
    }
}

/// Returns the claim for the owner id `id`. Fails unless `id` names one instance of a tool in `tools`.
fn parse_owner_id<'a>(id: &str, tools: &Settings<'a>) -> Result<OwnershipClaim<'a>> {
    if let Some(claim) = OwnershipClaim::from_owner_id(id, tools)
        && claim.id == id
        && !claim.definition.identity.is_empty()
    {
        return Ok(claim);
    }
    let tool_names: Vec<&str> = tools
        .list_tools()
        .filter(|definition| !definition.identity.is_empty())
        .map(|definition| definition.tool)
        .collect();
    bail!("{id} is not an owner id, such as helm:shop/web. The tools are {}", format_name_list(tool_names.iter(), 20))
}

/// Returns the Helm release that the owner of `claim` is or manages, or `None` if its tool does not use Helm.
///
/// The release is the first in `inventory`, or else `default_release` if the owner manages a release, or else the
/// owner's own namespace and name.
fn resolve_release_id(
    claim: &OwnershipClaim<'_>,
    inventory: Option<&Inventory<'_>>,
    default_release: Option<&ReleaseId>,
) -> Result<Option<ReleaseId>> {
    let manages_release = claim.definition.requires == Some(helm::TOOL);
    if claim.definition.tool != helm::TOOL && !manages_release {
        return Ok(None);
    }
    if let Some(release_id) = inventory.and_then(|inventory| inventory.releases.first()) {
        return Ok(Some(release_id.clone()));
    }
    if manages_release && let Some(release_id) = default_release {
        return Ok(Some(release_id.clone()));
    }
    match ReleaseId::parse(&claim.identity) {
        Some(release_id) if !release_id.namespace.is_empty() && !release_id.name.is_empty() => Ok(Some(release_id)),
        _ => bail!("{}: expected {}:NAMESPACE/NAME", claim.id, claim.definition.tool),
    }
}
