//! Cascading kinds: those whose deletion also deletes other objects without any owner reference.

use crate::cluster::LookupClient;
use crate::definitions::ResourceKind;
use crate::model::cluster::{ListQuery, LookupResult};
use crate::model::crd::Crd;
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::resources::ToolResources;
use crate::settings::Settings;
use crate::tools::LEAF_KINDS;

/// The list query for Namespaces.
pub const NAMESPACES: ListQuery<'static> = ListQuery::from_kind("v1", "Namespace", &[]);

/// Gets the Namespace `name`.
pub fn get_namespace(name: &str, lookups: &LookupClient<'_>) -> LookupResult<ObjectSnapshot> {
    lookups.get_object(NAMESPACES.api_version, &ObjectName::new(NAMESPACES.api_version, NAMESPACES.kind, "", name), &[])
}

/// Returns whether `name` is a CRD or a Namespace, whose deletion deletes its objects regardless of their metadata.
pub fn is_container(name: &ObjectName) -> bool {
    name.has_kind(Crd::KIND) || name.has_kind(NAMESPACES.kind)
}

/// Returns whether `name` has one of [`LEAF_KINDS`].
pub fn is_leaf(name: &ObjectName) -> bool {
    LEAF_KINDS.iter().any(|kind| name.has_kind(kind))
}

/// Returns the resource kind and the generator kind of each tool that has a `deletes` definition.
pub fn list_tool_kinds<'s>(settings: &Settings<'s>) -> impl Iterator<Item = ResourceKind<'s>> + use<'s> {
    let kinds_by_tool = settings.list_tools().filter_map(|tool| {
        let generator = tool.deletes?.generator;
        Some([tool.resource, generator.map(|generator| generator.resource)])
    });
    kinds_by_tool.flatten().flatten()
}

/// Returns all cascading kinds: CRDs, Namespaces, and the tools' resources and generators.
pub fn list_cascading_kinds<'s>(settings: &Settings<'s>) -> impl Iterator<Item = ResourceKind<'s>> + use<'s> {
    [Crd::LIST_QUERY.into(), NAMESPACES.into()].into_iter().chain(list_tool_kinds(settings))
}

/// Returns the kind of `name` if it is a cascading kind.
pub fn find_cascading_kind<'s>(name: &ObjectName, settings: &Settings<'s>) -> Option<ResourceKind<'s>> {
    list_cascading_kinds(settings).find(|kind| kind.is_kind_of(name))
}

/// Returns the list query for the cascading kind `kind`, with the fields that the policy reads.
pub fn build_list_query<'k>(kind: ResourceKind<'k>, resources: &ToolResources<'_>) -> ListQuery<'k> {
    if kind == Crd::LIST_QUERY.into() { Crd::LIST_QUERY } else { resources.build_query(kind) }
}
