//! Lists the objects that are deleted with a Namespace or a CustomResourceDefinition, by owner.

use std::rc::Rc;

use anyhow::Result;
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::{Crd, Object, ObjectName};

use super::context::ExplainContext;
use crate::findings::protection::POLICY_KIND;
use crate::findings::stored::ClusterSnapshot;
use crate::graph::{LossReport, OwnerGroup};
use crate::source::Kind;

/// Returns the objects that deleting `object` also deletes, by owner, and the irreplaceable ones among them. An object
/// with two owners is listed under both. Returns `None` unless `object` is a Namespace or a CRD. Appends to `notes` what
/// the result omits.
pub(super) fn list_cascaded_objects(
    context: &ExplainContext<'_>,
    object: &Object<'_>,
    served_kinds: &[Kind],
    releases: &Rc<ReleaseIndex>,
    notes: &mut Vec<String>,
) -> Result<Option<(Vec<OwnerGroup>, Vec<LossReport>)>> {
    let Some((mut kinds, namespace)) = Kind::list_contained_kinds(object, served_kinds) else { return Ok(None) };
    // A custom resource can own objects of any kind, in any namespace if it is cluster-scoped.
    for kind in served_kinds.iter().filter(|kind| !kind.is_event()) {
        let qualified_name = kind.qualified_name();
        let is_needed =
            namespace.is_none() || [POLICY_KIND, "PersistentVolume", "Namespace"].contains(&&*qualified_name);
        if is_needed && kinds.iter().all(|listed| listed.qualified_name() != qualified_name) {
            kinds.push(kind.clone());
        }
    }
    let source = context.source;
    let inventory = source.list_objects(&kinds, namespace)?;
    let releases = if namespace.is_none() { source.list_releases(None, None)? } else { Rc::clone(releases) };
    let snapshot = ClusterSnapshot { source, namespace, kinds, inventory, releases };
    Ok(Some(snapshot.with_analyzer(context.settings, |analyzer| {
        let graph = analyzer.graph;
        let name = ObjectName::from_object(object);
        // A user who may get a Namespace may not be allowed to list it, so that it has no node.
        let roots: Vec<usize> = match graph.find_node(&name) {
            Some(node) => vec![node],
            None => (0..graph.nodes.len()).filter(|node| is_contained(&graph.nodes[*node].name, object)).collect(),
        };
        let mut impact = analyzer.compute_container_impact(&roots);
        impact.deleted_nodes.retain(|node| graph.nodes[*node].name != name);
        if namespace.is_some() && source.is_live() && !graph.list_deleted_owners(&impact.deleted_nodes).is_empty() {
            notes.push(
                "objects that its Flux or Argo CD resources delete in other namespaces are omitted; `map` lists them"
                    .into(),
            );
        }
        (graph.group_by_owner(&impact.deleted_nodes, true), impact.losses)
    })))
}

/// Returns whether the object `name` is in the Namespace `container`, or has the kind that the CRD `container` defines.
fn is_contained(name: &ObjectName, container: &Object<'_>) -> bool {
    match Crd::from_object(container) {
        Some(crd) => Kind::from(&crd).is_kind_of(name),
        None => name.namespace == container.name,
    }
}
