//! Reports the owners that a change affects but whose manifests were not given. Omitting them would be a false negative.

use std::collections::HashSet;

use ownership_guard::hand_over::NONE;
use ownership_guard::text::format_name_list;
use ownership_guard::{Deployer, Inventory, Json, Object, ObjectName};

use super::base::{Base, Omission};
use super::context::CheckContext;
use super::gap_reasons::{CHART_NOT_RENDERED, EMPTY_RENDER, GENERATOR_CHANGED, OWNER_NOT_RENDERED};
use super::inputs::has_predictable_prunes;
use super::manifests::OwnerSource;
use super::owners::CheckedOwner;
use super::results::CheckResults;
use super::writes::WriteEffects;
use crate::input;
use crate::output::Gap;
use crate::source::get_api_version;

/// Marks as not evaluated each tool's resource and each generator among the manifests whose own objects may change, unless
/// it is one of `owners`.
pub fn report_unrendered(
    context: &CheckContext<'_>,
    owners: &[CheckedOwner<'_>],
    effects: &WriteEffects,
    results: &mut CheckResults,
) {
    let settings = context.tool_settings;
    let rendered: HashSet<&ObjectName> =
        owners.iter().filter_map(|owner| Some(owner.applier.resource.as_ref()?.name())).collect();
    let recursed_sources = list_recursed_sources(context, owners, effects);
    for (name, index) in &effects.manifest_indices {
        let tool = settings
            .find_tool_by_resource(name)
            .filter(|tool| has_predictable_prunes(tool) && !rendered.contains(name));
        let generated_tool = settings.list_tools().find(|tool| {
            tool.deletes
                .and_then(|deletes| deletes.generator)
                .is_some_and(|generator| generator.resource.is_kind_of(name))
        });
        if tool.is_none() && generated_tool.is_none() {
            continue;
        }
        let Some(manifest) = context.manifests.get(*index) else { continue };
        let object = &manifest.object;
        let change = effects.changed.get(name);
        let parse_spec = |object: &Object<'_>| input::parse_value(object.json.get("spec")?.as_bytes()).ok();
        let is_new = matches!(change, Some((None, _)));
        let is_changed =
            matches!(change, Some((Some(old), new)) if parse_spec(&old.to_object()) != parse_spec(&new.to_object()));
        let (is_affected, reason) = match tool {
            Some(tool) if tool.drives_helm() && is_new => (adopts_release(context, object), &CHART_NOT_RENDERED),
            Some(tool) if tool.drives_helm() => {
                let spec = object.json.get("spec");
                (
                    is_changed || spec.is_some_and(|spec| references_changed_object(spec, name, effects)),
                    &CHART_NOT_RENDERED,
                )
            }
            Some(_) if is_changed => (true, &OWNER_NOT_RENDERED),
            Some(_) => {
                let is_in_build = !is_new && get_source_id(object).is_some_and(|id| recursed_sources.contains(&id));
                (is_in_build && has_inventory_entries(context, object, name), &EMPTY_RENDER)
            }
            None => {
                let manifests = context.manifests;
                let has_file_per_owner =
                    generated_tool.is_some_and(|tool| manifests.complete_tools.iter().any(|id| id == tool.tool));
                let is_compared_with_base =
                    context.options.base.is_some() && (has_file_per_owner || manifests.has_generated_owners);
                (is_changed && !is_compared_with_base, &GENERATOR_CHANGED)
            }
        };
        if is_affected {
            results.add_object_gap(reason, name);
        }
    }
    if let Some(base) = context.options.base {
        report_omitted_owners(base, results);
    }
}

/// Adds a gap or an assumption for each owner that has manifests only in `base`.
fn report_omitted_owners(base: &Base, results: &mut CheckResults) {
    let mut unchanged_titles: Vec<&str> = Vec::new();
    for (key, (title, omission)) in &base.omitted_owners {
        match (omission, base.owners.get(key).and_then(|owner| owner.resource.as_ref())) {
            (Omission::Emptied, _) => {}
            (Omission::Unknown, Some(resource)) => results.add_object_gap(&EMPTY_RENDER, resource),
            (Omission::Unknown, None) => {
                let subject = if key.is_empty() { NONE } else { key };
                results.add_gap(Gap::new(&EMPTY_RENDER, subject, title), &ObjectName::default());
            }
            (Omission::OutOfScope, _) => unchanged_titles.push(title),
        }
    }
    if !unchanged_titles.is_empty() {
        let titles = format_name_list(unchanged_titles.iter(), 3);
        results.assumptions.insert(format!("Only the base has {titles}, which the change does not affect."));
    }
}

/// Returns the source ids of the child owners that a recursive build has rendered. A child that has no objects left cannot
/// be identified by ownership labels, but by its source.
fn list_recursed_sources(
    context: &CheckContext<'_>,
    owners: &[CheckedOwner<'_>],
    effects: &WriteEffects,
) -> HashSet<String> {
    let mut source_ids = HashSet::new();
    for owner in owners {
        if owner.source == OwnerSource::Markers
            && let Some(resource) = &owner.applier.resource
            && let Some(manifest) = effects.find_manifest(resource.name(), context.manifests)
            && !["", owner.key].contains(&manifest.owner)
            && let Some(source_id) = get_source_id(&manifest.object)
        {
            source_ids.insert(source_id);
        }
    }
    source_ids
}

/// Returns the `spec.sourceRef` of `resource` as `kind/namespace/name`.
fn get_source_id(resource: &Object<'_>) -> Option<String> {
    let get_field = |key: &str| resource.json.get_text_at(&["spec", "sourceRef", key]);
    Some(
        [get_field("kind")?, get_field("namespace").unwrap_or(resource.namespace.clone()), get_field("name")?]
            .join("/"),
    )
}

/// Returns whether the stored resource `name`, whose new manifest is `manifest`, lists any object.
fn has_inventory_entries(context: &CheckContext<'_>, manifest: &Object<'_>, name: &ObjectName) -> bool {
    let Some(stored) = context.get_stored_object(&get_api_version(manifest), name).into_option() else { return false };
    Inventory::from_resource(&stored.to_object(), context.stored_resolver)
        .is_some_and(|inventory| !inventory.objects.is_empty())
}

/// Returns whether `json`, a part of `resource`, refers to a changed object at any depth. An example is the ConfigMap with
/// a chart's values.
fn references_changed_object(json: Json<'_>, resource: &ObjectName, effects: &WriteEffects) -> bool {
    if let Some(kind) = json.get_text_at(&["kind"])
        && let Some(name) = json.get_text_at(&["name"])
    {
        let namespace = json.get_text_at(&["namespace"]).unwrap_or(resource.namespace.as_str().into());
        for api_version in ["v1", "source.toolkit.fluxcd.io/v1"] {
            if effects.changed.contains_key(&ObjectName::new(api_version, &kind, &namespace, &name)) {
                return true;
            }
        }
    }
    let mut children = json.items().chain(json.entries().map(|(_, value)| value));
    children.any(|child| references_changed_object(child, resource, effects))
}

/// Returns whether the new resource `manifest` would upgrade an existing Helm release.
fn adopts_release(context: &CheckContext<'_>, manifest: &Object<'_>) -> bool {
    let release = Deployer::from_resource(manifest, context.tool_settings).and_then(|deployer| deployer.find_release());
    let Some((id, storage_namespace)) = release else { return false };
    let releases = context.source.list_releases(Some(&id.name), Some(&storage_namespace));
    releases.is_ok_and(|releases| releases.get(&id).is_some())
}
