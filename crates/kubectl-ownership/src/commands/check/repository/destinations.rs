//! Splits a rendering by the cluster that its owners deploy to. Objects in two clusters may have the same name.

use std::collections::{BTreeSet, HashSet};

use ownership_guard::ObjectName;

use super::rendering::{RenderedObject, Rendering};

/// Returns each destination with its part of both `renderings`. The first is the cluster that has the owners' resources.
pub fn split_by_destination(renderings: [Rendering; 2]) -> Vec<(String, [Rendering; 2])> {
    let owners = renderings.iter().flat_map(|rendering| rendering.owners.values());
    let mut destinations: BTreeSet<String> = owners.map(|owner| owner.destination.clone()).collect();
    destinations.insert(String::new());
    if destinations.len() == 1 {
        return vec![(String::new(), renderings)];
    }
    let mut parts: Vec<(String, [Rendering; 2])> = Vec::new();
    for destination in destinations {
        // The resources of the destination's owners and of their ancestors, without which a delete would not cascade.
        let mut resources: HashSet<&ObjectName> = HashSet::new();
        for rendering in &renderings {
            for (id, _) in rendering.owners.iter().filter(|(_, owner)| owner.destination == destination) {
                let chain = rendering.iter_ancestors(id).chain([id.as_str()]);
                resources.extend(chain.filter_map(|id| rendering.owners.get(id)).map(|owner| &owner.resource));
            }
        }
        let part = renderings.each_ref().map(|rendering| select_destination(rendering, &destination, &resources));
        parts.push((destination, part));
    }
    parts
}

/// Returns the objects of `rendering` that are deployed to `destination`, and those that are among `resources`.
fn select_destination(rendering: &Rendering, destination: &str, resources: &HashSet<&ObjectName>) -> Rendering {
    let resource_keys: HashSet<[&str; 2]> = resources.iter().map(|name| [&*name.kind, &*name.name]).collect();
    let select_objects = |objects: &[RenderedObject], is_destination: bool| -> Vec<RenderedObject> {
        let is_resource = |name: &ObjectName| match name.namespace.is_empty() {
            true => resource_keys.contains(&[&*name.kind, &*name.name]),
            false => resources.contains(name),
        };
        objects.iter().filter(|object| is_destination || is_resource(&object.name)).cloned().collect()
    };
    let mut part = Rendering {
        unowned_objects: select_objects(&rendering.unowned_objects, destination.is_empty()),
        entry_files: rendering.entry_files.clone(),
        ..Rendering::default()
    };
    for (id, owner) in &rendering.owners {
        // The first cluster has every resource, so each owner is known there, even without objects.
        if destination.is_empty() || resources.contains(&owner.resource) {
            let mut selected = owner.clone();
            selected.objects = select_objects(&owner.objects, owner.destination == destination);
            part.owners.insert(id.clone(), selected);
        }
    }
    part
}
