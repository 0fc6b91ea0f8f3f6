//! Computes what the deletes of a change cascade to. It lists only the parts of the cluster that they can affect.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::{Inventory, Object, ObjectName, ObjectSnapshot, OwnerResolver, Settings};

use super::change_summary::ChangeSummary;
use super::context::CheckContext;
use super::custom_resources::has_unknown_effect;
use super::delete_evaluation::evaluate_deletes;
use super::delete_plan::DeletePlan;
use super::gap_reasons::{NOT_IN_BASE, REMOTE_CLUSTER, SEVERAL_OWNERS, UNKNOWN_CUSTOM_RESOURCE};
use super::results::CheckResults;
use super::writes::{Move, WriteEffects};
use crate::graph::{GraphInputs, OwnershipGraph};
use crate::source::{CachingCluster, Kind, ObjectStore};

/// The objects that some deletes may cascade to, including the deleted objects.
struct CascadeScope {
    store: ObjectStore,
    kinds: Vec<Kind>,
    is_entire_cluster: bool,
}

/// Evaluates the deletes in `plan`, and returns what they delete and retain. Both need the same graph, because the cascade
/// of one delete may unblock another.
pub fn evaluate_plan(
    context: &CheckContext<'_>,
    plan: DeletePlan<'_>,
    effects: &WriteEffects,
    results: &mut CheckResults,
) -> Result<ChangeSummary> {
    let DeletePlan { groups, mut retained, uninstalled_releases } = plan;
    let settings = context.tool_settings;
    let deleted: Vec<&ObjectSnapshot> =
        groups.iter().flat_map(|group| &group.objects).chain(&effects.scaled_down_pvcs).collect();
    let CascadeScope { store, kinds, is_entire_cluster } =
        load_scope(context, &Vec::from_iter(deleted.iter().map(|object| object.to_object())))?;
    let releases = if is_entire_cluster || !uninstalled_releases.is_empty() {
        context.source.list_releases(None, None)?
    } else {
        ReleaseIndex::default().into()
    };
    let listed_cluster = CachingCluster::with_store(context.source, &store, None);
    let cluster = if is_entire_cluster { &listed_cluster } else { context.stored_cluster };
    let resolver = &OwnerResolver::unbounded(cluster, settings);
    let inputs = &GraphInputs { store: &store, releases: &releases, kinds: &kinds, settings, resolver };
    let graph = OwnershipGraph::new(inputs);
    let find_nodes = |objects: &[&ObjectSnapshot]| -> Vec<usize> {
        objects.iter().filter_map(|object| graph.find_node(object.name())).collect()
    };

    let list_cascade = |objects: &[&ObjectSnapshot]| {
        let nodes = graph.list_deleted_nodes(&find_nodes(objects), inputs);
        let release_secrets =
            graph.list_deleted_owners(&nodes).into_iter().flat_map(|owner| &graph.owners[owner].release_secrets);
        nodes.iter().chain(release_secrets).map(|node| graph.nodes[*node].name.clone()).collect()
    };
    evaluate_deletes(context, &groups, &list_cascade, results);

    // The old owner may delete a moved object before the new owner adopts it. That counts as a delete only if it destroys
    // data or cascades to another owner's objects.
    let is_safe_to_recreate = |root: usize| {
        graph.list_deleted_nodes(&[root], inputs).iter().all(|&node| {
            graph.nodes[node].data_loss.is_none() && graph.list_direct_owners(node).eq(graph.list_direct_owners(root))
        })
    };
    let root_nodes = find_nodes(&deleted);
    let deleted_nodes: HashSet<usize> = graph.list_deleted_nodes(&root_nodes, inputs).into_iter().collect();
    let mut retained_nodes = HashSet::new();
    for (name, Move { to: title, .. }) in &effects.moved {
        let Some(node) = graph.find_node(name).filter(|node| deleted_nodes.contains(node)) else { continue };
        if is_safe_to_recreate(node) {
            retained_nodes.insert(node);
            let reason = format!("it moves to {title}, and may be deleted and recreated during the move");
            retained.push((graph.nodes[node].name.clone(), reason));
        } else {
            results.assumptions.insert(format!("The old owner deletes before {title} adopts. To move data safely, disable its pruning in an earlier commit."));
        }
    }
    let uninstalled_owners: Vec<usize> = uninstalled_releases.iter().filter_map(|id| graph.find_owner(id)).collect();
    let impact = graph.compute_impact(&root_nodes, &uninstalled_owners, retained, &retained_nodes, inputs);
    for &node in &impact.deleted_nodes {
        let name = &graph.nodes[node].name;
        report_unknown_dependents(context, name, &store, &releases, results)?;
        if name.is_custom()
            && graph.nodes[node].data_loss.is_none()
            && let Some(object) = store.find(name)
            && has_unknown_effect(&object, context.options.base.is_some(), settings)
        {
            results.add_object_gap(&UNKNOWN_CUSTOM_RESOURCE, name);
        }
    }
    if let Some(base) = context.options.base {
        for name in impact.deleted_nodes.iter().map(|node| &graph.nodes[*node].name) {
            if base.shared_objects.contains(name) {
                results.add_object_gap(&SEVERAL_OWNERS, name);
            }
            results.add_ambiguity_gap(base, name);
        }
        // A consent on the wrong generator would allow the loss here, and not in the cluster.
        for loss in &impact.losses {
            if let Some(resource) = base.owners.get(&loss.owner).and_then(|owner| owner.resource.as_ref()) {
                results.add_ambiguity_gap(base, resource);
            }
        }
        let resource_nodes = impact
            .deleted_nodes
            .iter()
            .filter(|node| settings.find_tool_by_resource(&graph.nodes[**node].name).is_some());
        for &node in impact.losses.iter().map(|loss| &loss.node).chain(resource_nodes) {
            if let Some(assumption) = base.assumptions.get(&graph.nodes[node].name) {
                results.assumptions.insert(assumption.clone());
            }
        }
        let assumption = "The cluster contains only what the base renders, and all its data is long-lived.";
        results.assumptions.insert(assumption.into());
    }
    Ok(ChangeSummary::new(&graph, impact, effects, results))
}

/// Marks the deleted object `name` as not evaluated if it is a tool's resource whose objects are not in the source. Fails if
/// its inventory cannot be read.
fn report_unknown_dependents(
    context: &CheckContext<'_>,
    name: &ObjectName,
    store: &ObjectStore,
    releases: &ReleaseIndex,
    results: &mut CheckResults,
) -> Result<()> {
    if context.tool_settings.find_tool_by_resource(name).is_none() {
        return Ok(());
    }
    let Some(resource) = store.find(name) else { return Ok(()) };
    let Some(inventory) = Inventory::from_resource(&resource, context.stored_resolver) else { return Ok(()) };
    let has_unreadable_secret = inventory.releases.iter().any(|id| {
        [&id.namespace, &name.namespace]
            .iter()
            .any(|namespace| releases.find_unreadable_secret(namespace, &id.name).is_some())
    });
    ensure!(!inventory.is_unreadable && !has_unreadable_secret, "the inventory of {name} cannot be read");
    match context.options.base {
        Some(base) if !base.renders_owner(name) && (inventory.cascades || inventory.is_remote) => {
            results.add_object_gap(&NOT_IN_BASE, name);
        }
        None if inventory.is_remote => results.add_object_gap(&REMOTE_CLUSTER, name),
        _ => {}
    }
    Ok(())
}

/// Lists the objects that deleting `deleted` may cascade to.
fn load_scope(context: &CheckContext<'_>, deleted: &[Object<'_>]) -> Result<CascadeScope> {
    let deletes_owner = deleted.iter().any(|object| {
        Inventory::from_resource(object, context.stored_resolver).is_some()
            || is_generator(object, context.tool_settings)
    });
    let needs_all_kinds =
        deletes_owner || deleted.iter().any(|object| Kind::list_contained_kinds(object, &[]).is_some());
    let mut kinds = if needs_all_kinds { context.source.list_kinds()? } else { Vec::new() };
    kinds.retain(|kind| !kind.is_event());
    let is_entire_cluster = deletes_owner || needs_all_kinds && !context.source.is_live();
    let mut queries = if is_entire_cluster { vec![(kinds.clone(), None)] } else { build_list_queries(deleted, &kinds) };
    // A dump returns all namespaces for each query, so one query for each kind avoids a pass for each namespace.
    if !context.source.is_live() {
        for (_, namespace) in &mut queries {
            *namespace = None;
        }
        queries.dedup();
    }

    let mut store = ObjectStore::default();
    for (query_kinds, namespace) in &queries {
        let listed = context.source.list_objects(query_kinds, *namespace)?;
        for index in query_kinds.iter().filter_map(|kind| listed.get_index(&kind.qualified_name())) {
            for object in index.objects() {
                if namespace.is_none_or(|namespace| object.namespace == namespace) {
                    store.add(&object);
                }
            }
        }
    }
    for object in deleted {
        store.add(object);
    }
    if !is_entire_cluster {
        add_pvc_ancestors(context, &mut store);
    }
    let kinds = queries.into_iter().flat_map(|(query_kinds, _)| query_kinds).chain(kinds).collect();
    Ok(CascadeScope { store, kinds, is_entire_cluster })
}

/// Returns the kinds to list for `deleted`, each with its namespace. `served_kinds` are all kinds of the cluster.
fn build_list_queries<'d>(deleted: &'d [Object<'d>], served_kinds: &[Kind]) -> Vec<(Vec<Kind>, Option<&'d str>)> {
    let pvc_kind = Kind::infer("v1", "PersistentVolumeClaim", true);
    let mut queries = Vec::new();
    let mut query_keys: HashSet<(Vec<String>, Option<&str>)> = HashSet::new();
    let mut add_query = |(kinds, namespace): (Vec<Kind>, Option<&'d str>)| {
        if query_keys.insert((kinds.iter().map(Kind::qualified_name).collect(), namespace)) {
            queries.push((kinds, namespace));
        }
    };
    for object in deleted {
        let contents = Kind::list_contained_kinds(object, served_kinds);
        let has_cluster_wide_contents = matches!(contents, Some((_, None)));
        if let Some(query) = contents {
            add_query(query);
        }
        // A StatefulSet or a database may own PVCs, and so may the instances of a CRD in any namespace.
        if !object.namespace.is_empty() && !object.group.is_empty() {
            add_query((vec![pvc_kind.clone()], Some(&*object.namespace)));
        }
        if has_cluster_wide_contents {
            add_query((vec![pvc_kind.clone()], None));
        }
    }
    queries
}

/// Adds the owners of the PVCs in `store`, at any depth. A deleted object may own a PVC through a kind that was not listed.
/// The graph needs their bodies, and [`OwnerResolver`] returns only the metadata of an owner.
fn add_pvc_ancestors(context: &CheckContext<'_>, store: &mut ObjectStore) {
    let pvcs = store.get_index("PersistentVolumeClaim").into_iter().flat_map(|index| index.objects());
    let mut pending: Vec<ObjectSnapshot> = pvcs.map(|pvc| ObjectSnapshot::from_object(&pvc)).collect();
    while let Some(child) = pending.pop() {
        let child = child.to_object();
        for reference in &child.owner_references {
            let name = ObjectName::new(&reference.api_version, &reference.kind, &child.namespace, &reference.name);
            if store.find(&name).is_some() {
                continue;
            }
            // A cluster-scoped owner is stored under another name than `name`.
            let owner = context.get_stored_object(&reference.api_version, &name).into_option();
            if let Some(owner) = owner.filter(|owner| store.find(owner.name()).is_none()) {
                store.add(&owner.to_object());
                pending.push(owner);
            }
        }
    }
}

/// Returns whether `object` generates a tool's resources, as an ApplicationSet does.
fn is_generator(object: &Object<'_>, settings: &Settings<'_>) -> bool {
    let mut generators = settings.list_tools().filter_map(|tool| tool.deletes?.generator);
    generators.any(|generator| generator.resource.kind == object.kind)
}
