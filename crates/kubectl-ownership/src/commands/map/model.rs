//! The types of the map, in the form in which they are serialized.

use std::collections::BTreeMap;

use ownership_guard::text::sanitize_text;
use serde::Serialize;

use crate::commands::impact::DeletionReport;
use crate::graph::{KindGroup, LossReport};
use crate::source::Kind;

/// The output of `map`, apart from its findings.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnershipMap {
    /// The name of the cluster or the dump.
    pub(super) cluster: String,
    /// The Unix time at which it was read.
    pub(super) time: i64,
    /// The destructive deletes, the most severe first.
    pub(super) ranking: Vec<RankedDelete>,
    /// The indexes in `owners` of the owners in `ranking`, in its order.
    #[serde(rename = "dangers")]
    pub(super) destructive_owners: Vec<usize>,
    pub(super) irreplaceable: Vec<LossReport>,
    pub(super) namespaces_in_use: Vec<NamespaceUsage>,
    /// The owners in depth-first order, so that each is followed by those that it owns.
    pub(super) owners: Vec<OwnerEntry>,
    pub(super) containers: Vec<ContainerEntry>,
    pub(super) unowned: Vec<KindGroup>,
    /// The dependencies of the unowned objects that were applied manually.
    pub(super) unowned_depends_on: Vec<Dependency>,
    /// The objects that Kubernetes has created for itself.
    pub(super) kubernetes: Vec<KindGroup>,
    pub(super) kinds: Vec<KindNames>,
}

/// One entry of the ranking.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum RankedDelete {
    /// An index in [`OwnershipMap::owners`].
    Owner(usize),
    /// An index in [`OwnershipMap::containers`].
    Container(usize),
}

impl RankedDelete {
    pub(super) fn as_owner_index(&self) -> Option<usize> {
        match self {
            RankedDelete::Owner(index) => Some(*index),
            RankedDelete::Container(_) => None,
        }
    }
}

/// A Namespace or a CRD, with the effects of deleting it.
#[derive(Serialize)]
pub(super) struct ContainerEntry {
    pub(super) kind: String,
    pub(super) name: String,
    #[serde(rename = "owners")]
    pub(super) owner_ids: Vec<String>,
    /// Whether the API server accepts its delete at all. If not, `impact` is empty.
    #[serde(rename = "deletable")]
    pub(super) is_deletable: bool,
    /// It is false for a CRD whose kind could not be listed or is not in the dump, so that `impact` is unknown.
    #[serde(rename = "listed")]
    pub(super) is_listed: bool,
    #[serde(rename = "danger")]
    pub(super) impact_summary: String,
    #[serde(flatten)]
    pub(super) impact: DeletionReport,
}

/// The names that kubectl accepts for a kind.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct KindNames {
    pub(super) kind: String,
    pub(super) group: String,
    pub(super) plural: String,
    pub(super) short_names: Vec<String>,
}

impl From<&Kind> for KindNames {
    fn from(kind: &Kind) -> Self {
        KindNames {
            kind: sanitize_text(&kind.kind),
            group: sanitize_text(kind.group()),
            plural: sanitize_text(&kind.plural),
            short_names: kind.short_names.iter().map(|name| sanitize_text(name)).collect(),
        }
    }
}

/// A Namespace that has a ready workload or a Helm release.
#[derive(Serialize)]
pub(super) struct NamespaceUsage {
    pub(super) namespace: String,
    /// The predicate of a sentence about the Namespace.
    pub(super) usage: String,
}

/// One owner in the tree.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OwnerEntry {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) state: &'static str,
    pub(super) depth: usize,
    /// The ids of the owner's ancestors, starting with its parent.
    #[serde(rename = "chain")]
    pub(super) ancestor_ids: Vec<String>,
    pub(super) objects: Vec<KindGroup>,
    pub(super) depends_on: Vec<Dependency>,
    #[serde(rename = "danger")]
    pub(super) impact_summary: String,
    #[serde(flatten)]
    pub(super) impact: DeletionReport,
}

/// An owner whose CRDs or Namespaces another owner's objects need.
#[derive(Serialize)]
pub(super) struct Dependency {
    pub(super) id: String,
    pub(super) title: String,
    /// The names of those CRDs and Namespaces.
    #[serde(rename = "through")]
    pub(super) required_objects: Vec<String>,
    /// The same names by the namespace of the dependent objects, which is empty for cluster-scoped ones.
    #[serde(rename = "throughByNamespace")]
    pub(super) required_objects_by_namespace: BTreeMap<String, Vec<String>>,
}
