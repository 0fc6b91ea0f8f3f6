//! Validation across values: keys that depend on each other, and names that must exist or must be unique.

use std::collections::BTreeSet;

use super::tables::NamedEntry;
use super::values::Settings;
use crate::definitions::checks::{NO_ENTRIES_MESSAGE, reads_entry, validate_one_of};
use crate::definitions::{
    DataKind, FrozenFields, ReleaseEntries, ReleaseKind, ReleasePart, SeverityOverride, TargetKind, ToolDefinition,
    ValueChoice,
};
use crate::expr::{Path, Step, list_condition_paths, list_template_paths};
use crate::model::name::ObjectName;
use crate::tools;

const NEEDS_RESOURCE_MESSAGE: &str = "needs the entry's resource, from which it is read";
const REQUIRED_MESSAGE: &str = "is required, and must not be empty";

/// `Ok` for a consistent entry. An error has the form `path: message`, where `path` is relative to the entry.
type ConsistencyResult = Result<(), String>;

/// Returns the error `path: message` unless `is_valid` is true.
fn require(is_valid: bool, path: &str, message: &str) -> ConsistencyResult {
    if is_valid { Ok(()) } else { Err([path, ": ", message].concat()) }
}

/// Returns the consistency errors in `settings`. `tool_names` has the names of all built-in and configured tools.
pub fn collect_errors(settings: &Settings<'_>, tool_names: &[&str]) -> Vec<String> {
    let mut errors = [
        validate_table("owners", settings.owners, tools::BUILT_IN_TOOLS, &|tool| validate_tool(tool, tool_names)),
        validate_table("releaseKinds", settings.release_kinds, tools::RELEASE_KINDS, &validate_release_kind),
        validate_table("soften", settings.soften, tools::SEVERITY_OVERRIDES, &|entry| {
            validate_severity_override(entry, tool_names)
        }),
        validate_table("copies", settings.copies, tools::COPY_MARKERS, &|_| Ok(())),
        validate_table("versionMarkers", settings.version_markers, tools::VERSION_MARKERS, &|_| Ok(())),
        validate_table("targets", settings.targets, tools::TARGET_KINDS, &validate_target_kind),
        validate_table("dataKinds", settings.data_kinds, &list_known_data_kinds(settings), &validate_data_kind),
    ]
    .concat();
    for (index, entry) in settings.overrides.iter().enumerate() {
        if entry.rules.is_none() && entry.long_lived_days.is_none() {
            errors.push(format!("overrides[{index}].rules: is required, or else longLivedDays"));
        }
    }
    for (index, entry) in settings.frozen_fields.iter().enumerate() {
        if let Err(error) = validate_frozen_fields(entry) {
            errors.push(format!("frozenFields[{index}].{error}"));
        }
    }
    errors.extend(validate_controllers(settings));
    errors
}

fn validate_frozen_fields(entry: &FrozenFields<'_>) -> ConsistencyResult {
    if !entry.enabled {
        let is_built_in = tools::DESTRUCTIVE_FIELDS.iter().any(|built_in| built_in.name == entry.name);
        return require(is_built_in || !entry.kind.is_empty(), "name", "is not the name of a built-in entry");
    }
    require(!entry.kind.is_empty(), "kind", REQUIRED_MESSAGE)?;
    require(!entry.paths.is_empty(), "paths", REQUIRED_MESSAGE)
}

/// Returns an error for each repeated occurrence of a kind in the lists under `controllers`.
fn validate_controllers(settings: &Settings<'_>) -> Vec<String> {
    let controllers = settings.controllers;
    let kinds_by_key =
        [("movable", controllers.movable), ("exclusive", controllers.exclusive), ("ordinary", controllers.ordinary)];
    let mut seen_kinds = BTreeSet::new();
    let mut errors = Vec::new();
    for (key, kinds) in kinds_by_key {
        for (index, kind) in kinds.iter().enumerate() {
            if !seen_kinds.insert(*kind) {
                errors.push(format!("controllers.{key}[{index}]: is listed twice"));
            }
        }
    }
    errors
}

/// Returns the first error of each entry in `configured`, the list under the settings key `key`. Names must be unique,
/// an enabled entry must pass `validate_entry`, and a disabled entry must name an entry of `built_in`.
fn validate_table<Entry: NamedEntry>(
    key: &str,
    configured: &[Entry],
    built_in: &[Entry],
    validate_entry: &dyn Fn(&Entry) -> ConsistencyResult,
) -> Vec<String> {
    let built_in_names: Vec<&str> = built_in.iter().map(Entry::name).collect();
    let format_name_error = |message: &str| format!(".{}: {message}", Entry::KEY);
    let mut seen_names = BTreeSet::new();
    let mut errors = Vec::new();
    for (index, entry) in configured.iter().enumerate() {
        let result = if !seen_names.insert(entry.name()) {
            Err(format_name_error("is listed twice"))
        } else if entry.is_enabled() {
            validate_entry(entry)
        } else {
            validate_one_of("built-in entry", entry.name(), &built_in_names).map_err(|error| format_name_error(&error))
        };
        if let Err(error) = result {
            errors.push(format!("{key}[{index}]{error}"));
        }
    }
    errors
}

/// Validates that each of `references`, the value at `path`, is in `tool_names`.
fn validate_tool_references(path: &str, references: &[&str], tool_names: &[&str]) -> ConsistencyResult {
    for name in references {
        validate_one_of("tool", name, tool_names).map_err(|message| [path, ": ", &message].concat())?;
    }
    Ok(())
}

/// Validates an entry of `owners`.
fn validate_tool(tool: &ToolDefinition<'_>, tool_names: &[&str]) -> ConsistencyResult {
    let has_markers = tool.has_markers();
    let has_resource = tool.resource.is_some();
    require(has_markers || tool.yields.is_some() || tool.deletes.is_some(), ".identity", REQUIRED_MESSAGE)?;
    if let Some(yields) = tool.yields {
        require(!has_markers, ".identity", "an owner with yields has no identity; use either identity or yields")?;
        require(!yields.kinds.is_empty(), ".yields.kinds", REQUIRED_MESSAGE)?;
        require(
            !yields.own_while.is_empty() || yields.sole_manager_of.is_some(),
            ".yields.ownWhile",
            REQUIRED_MESSAGE,
        )?;
    }
    if let Some(inventory) = tool.inventory {
        require(has_resource, ".inventory", NEEDS_RESOURCE_MESSAGE)?;
        let has_source = inventory.entries.is_some() || inventory.owner.is_some() || inventory.release;
        require(has_source, ".inventory", "needs entries, an owner, or release: true")?;
    }
    if let Some(deletes) = tool.deletes {
        // Without a resource, a tool's deletes can be recognised only by ownership claims and service account names.
        let is_recognisable_without_resource =
            has_markers && !deletes.accounts.is_empty() && deletes.cascades.is_empty();
        require(has_resource || is_recognisable_without_resource, ".deletes", NEEDS_RESOURCE_MESSAGE)?;
    }
    validate_tool_references(".requires", tool.requires.as_slice(), tool_names)?;
    validate_tool_references(".layersWith", tool.layers_with, tool_names)
}

/// Validates an entry of `releaseKinds`.
fn validate_release_kind(kind: &ReleaseKind<'_>) -> ConsistencyResult {
    require(!kind.parts.is_empty(), ".parts", REQUIRED_MESSAGE)?;
    validate_entries(kind.entries)?;
    let sharing = &kind.sharing;
    require(
        sharing.for_each.is_some() || !any_choice_reads_entry(sharing.cluster),
        ".sharing.cluster",
        NO_ENTRIES_MESSAGE,
    )?;
    for (index, part) in kind.parts.iter().enumerate() {
        validate_part(part, kind.entries.is_some()).map_err(|error| format!(".parts[{index}]{error}"))?;
    }
    Ok(())
}

/// Validates an element of `parts`. `kind_has_entries` is whether its release kind has the key `entries`.
fn validate_part(part: &ReleasePart<'_>, kind_has_entries: bool) -> ConsistencyResult {
    require(!part.value.is_empty(), ".value", "must not be empty")?;
    let needs_entries = any_choice_reads_entry(part.value)
        || template_reads_entry(part.record)
        || condition_reads_entry(part.only_if)
        || condition_reads_entry(part.unless);
    require(kind_has_entries || part.entries.is_some() || !needs_entries, "", NO_ENTRIES_MESSAGE)?;
    validate_entries(part.entries)
}

/// Validates that `entries` are paired either by a key in their path or by `pairBy`.
fn validate_entries(entries: Option<ReleaseEntries<'_>>) -> ConsistencyResult {
    let Some(ReleaseEntries { path, pair_by, .. }) = entries else { return Ok(()) };
    match Path::parse(path).map(Path::into_steps).unwrap_or_default().last() {
        Some(Step::KeyedBy(_)) => require(pair_by.is_empty(), ".entries.path", "entries with a key need no pairBy"),
        Some(Step::Every) => require(!pair_by.is_empty(), ".entries.pairBy", REQUIRED_MESSAGE),
        _ => Err(".entries.path: must end in [key], or in [*] together with pairBy".into()),
    }
}

/// Returns whether a template or a condition of any of `choices` reads `entry`.
fn any_choice_reads_entry(choices: &[ValueChoice<'_>]) -> bool {
    choices.iter().any(|choice| {
        template_reads_entry(choice.form)
            || template_reads_entry(Some(choice.template))
            || condition_reads_entry(choice.when)
    })
}

fn template_reads_entry(template: Option<&str>) -> bool {
    template.is_some_and(|template| reads_entry(list_template_paths(template)))
}

fn condition_reads_entry(condition: Option<&str>) -> bool {
    condition.is_some_and(|condition| reads_entry(list_condition_paths(condition)))
}

/// Validates an entry of `soften`.
fn validate_severity_override(entry: &SeverityOverride<'_>, tool_names: &[&str]) -> ConsistencyResult {
    let is_restricted = !entry.selectors.is_empty()
        || entry.account_of.is_some()
        || entry.sets_label.is_some()
        || entry.adds_claim.is_some();
    require(is_restricted, "", "would cover every write; give it match, accountOf, setsLabel or addsClaim")?;
    validate_tool_references(".addsClaim", entry.adds_claim.as_slice(), tool_names)
}

/// Validates an entry of `targets`.
fn validate_target_kind(kind: &TargetKind<'_>) -> ConsistencyResult {
    require(!kind.versions.is_empty(), ".versions", REQUIRED_MESSAGE)?;
    require(!kind.secret.is_empty(), ".secret", REQUIRED_MESSAGE)?;
    require(!any_choice_reads_entry(kind.secret), ".secret", NO_ENTRIES_MESSAGE)
}

/// Returns the entries that `enabled: false` may name: the built-in ones, and the configured members of a built-in family.
fn list_known_data_kinds<'a>(settings: &Settings<'a>) -> Vec<DataKind<'a>> {
    let mut known: Vec<DataKind<'a>> = tools::DATA_KINDS.to_vec();
    for entry in settings.data_kinds {
        let Some((kind, group)) = entry.kind.split_once('.') else { continue };
        let name = ObjectName { group: group.into(), kind: kind.into(), ..ObjectName::default() };
        if tools::DATA_KINDS.iter().any(|family| family.matches_any_group() && family.is_kind_of(&name)) {
            known.push(*entry);
        }
    }
    known
}

/// Validates an entry of `dataKinds`.
fn validate_data_kind(kind: &DataKind<'_>) -> ConsistencyResult {
    const NEEDS_SINGLE_KIND: &str = "needs a single kind, not a family";
    let is_group_family = kind.get_group_suffix().is_some();
    require(kind.only.is_empty() || is_group_family, ".only", "needs a family as kind, such as *.example.com")?;
    require(kind.names.is_empty() || !kind.is_family(), ".names", NEEDS_SINGLE_KIND)?;
    require(kind.label.is_none() || !kind.is_family(), ".label", NEEDS_SINGLE_KIND)?;
    require(kind.label.is_none() || kind.names.is_empty(), ".label", "cannot be combined with names")?;
    require(kind.in_use.is_none() || !is_group_family, ".inUse", "needs a single kind, or a family such as *Volume")?;
    require(kind.destroyed_when.is_none() || !kind.is_family(), ".destroyedWhen", NEEDS_SINGLE_KIND)
}
