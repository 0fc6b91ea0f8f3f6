//! Finds the kinds that the policy would look up in a cluster, in addition to those that its rules declare.

use std::collections::BTreeMap;

use anyhow::Result;
use install::grants::LookupKind;
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::kubernetes::{find_built_in_kind, split_api_version};
use ownership_guard::text::sanitize_text;
use ownership_guard::{Crd, Object, Settings, list_claims};

use crate::source::{LiveCluster, ObjectStore, Source};

pub const KUBEWARDEN_GROUP: &str = "policies.kubewarden.io";

/// A description of the first use of each pair of API version and kind.
#[derive(Default)]
struct KindUses(BTreeMap<(String, String), String>);

impl KindUses {
    /// Records a use of `kind`. `describe_use` is called only for the first.
    fn add_use(&mut self, api_version: &str, kind: &str, describe_use: impl FnOnce() -> String) {
        self.0.entry((api_version.to_owned(), kind.to_owned())).or_insert_with(describe_use);
    }
}

/// Returns each served kind that is in use, with a description of one use. Objects in `excluded_namespace` are ignored,
/// because no write in it reaches the policy.
pub fn find_kinds_in_use(
    live: &LiveCluster,
    releases: &ReleaseIndex,
    settings: &Settings<'_>,
    excluded_namespace: &str,
) -> Result<BTreeMap<LookupKind, String>> {
    let mut uses = KindUses::default();
    for release in releases.iter() {
        let entries = release.deployed.iter().chain([&release.latest]).flat_map(|revision| &revision.objects);
        for entry in entries.filter(|entry| entry.namespace != excluded_namespace) {
            uses.add_use(&entry.api_version, &entry.kind, || format!("deployed by {}", release.id.to_display_name()));
        }
    }

    let mut kinds = live.list_kinds()?;
    kinds.retain(|kind| !kind.is_event());
    let inventory = live.list_objects(&kinds, None)?;
    add_stored_objects(&mut uses, &inventory, settings, excluded_namespace);

    let mut served_kinds = BTreeMap::new();
    for ((api_version, kind), description) in uses.0 {
        if let Ok(served) = live.resolve_kind(&api_version, &kind)
            && served.is_stored
            && split_api_version(&api_version).0 != KUBEWARDEN_GROUP
        {
            served_kinds.insert(LookupKind::new(&api_version, &kind, &served.plural), description);
        }
    }
    Ok(served_kinds)
}

/// Records the kinds of owner references, of custom resources that a tool claims, and of those whose CRD a tool claims.
fn add_stored_objects(uses: &mut KindUses, inventory: &ObjectStore, settings: &Settings<'_>, excluded_namespace: &str) {
    let crds = inventory.get_index("CustomResourceDefinition.apiextensions.k8s.io");
    for kind_index in inventory.indexes() {
        let kind = &kind_index.kind;
        let crd_json = crds.and_then(|crds| crds.get("", &format!("{}.{}", kind.plural, kind.group())));
        let crd = crd_json.and_then(|json| Object::parse(json).ok());
        // The policy finds the objects that are deleted with a CRD by listing its kind.
        let crd_owner = crd.as_ref().and_then(|crd| find_owner_title(crd, settings));
        // The policy lists a kind at its storage version, which needs no conversion.
        let storage_version = crd.as_ref().and_then(Crd::from_object).map(|crd| crd.get_api_version());
        // Kubernetes copies ownership labels onto built-in kinds, such as Endpoints.
        let is_custom = find_built_in_kind(kind.group(), &kind.kind).is_none();
        for object in kind_index.objects().filter(|object| object.namespace != excluded_namespace) {
            for reference in &object.owner_references {
                uses.add_use(&reference.api_version, &reference.kind, || {
                    format!("owner of a {}", sanitize_text(&object.kind))
                });
            }
            let owner = if is_custom { find_owner_title(&object, settings) } else { None };
            for api_version in [&kind.api_version].into_iter().chain(&storage_version) {
                if let Some(owner) = &owner {
                    uses.add_use(api_version, &kind.kind, || format!("deployed by {owner}"));
                } else if let Some(crd_owner) = &crd_owner {
                    uses.add_use(api_version, &kind.kind, || format!("CRD installed by {crd_owner}"));
                }
            }
        }
    }
}

/// Returns the title of the first owner that claims `object`.
fn find_owner_title(object: &Object<'_>, settings: &Settings<'_>) -> Option<String> {
    list_claims(object, settings).first().map(|claim| claim.format_title())
}
