//! The sections of a tool definition that describe its inventory, how it deletes, and whether it reverts manual edits.
//!
//! Conditions are evaluated on the owner's resource, unless their description names another object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::*;
use super::resource::ResourceKind;
use crate::expr::FieldMasks;
use crate::model::cluster::ListQuery;

/// Where a tool's resource lists the objects that it manages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct InventoryDefinition<'a> {
    /// The path of the list of inventory entries.
    #[serde(default, deserialize_with = "deserialize_list_path", skip_serializing_if = "is_default")]
    pub entries: Option<&'a str>,
    /// `flux` if the entries have the form `{id, v}`. By default they have fields such as `kind` and `name`.
    #[serde(default, deserialize_with = "deserialize_format", skip_serializing_if = "is_default")]
    #[schemars(extend("enum" = ["flux"]))]
    pub format: Option<&'a str>,
    /// Whether the resource manages Helm releases instead of objects: the release that its definition in `releaseKinds`
    /// names, and those in `entries`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: bool,
    /// The path of a list, in the `flux` format, of that release's objects. It avoids reading the release Secret.
    #[serde(default, deserialize_with = "deserialize_list_path", skip_serializing_if = "is_default")]
    pub release_objects: Option<&'a str>,
    /// Whether the resource does not identify its target cluster. If so, a release of that name in this cluster is
    /// attributed to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_cluster: bool,
    /// A template for the id of an owner of another tool. Objects that this owner claims belong to the resource.
    #[serde(default, deserialize_with = "deserialize_template", skip_serializing_if = "is_default")]
    pub owner: Option<&'a str>,
    /// Whether the namespace from its definition in `releaseKinds` overrides the namespaces in the manifests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub places_all: bool,
    /// A condition under which the inventory is complete. Only then is a claim on an object that it omits invalid.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub complete_when: Option<&'a str>,
    /// A condition on an `entry`. If it is true, the entry represents no persistent object, as for a hook.
    #[serde(default, deserialize_with = "deserialize_entry_condition", skip_serializing_if = "is_default")]
    pub skip: Option<&'a str>,
    /// A condition on an `entry`. If it is true, the object has been removed from Git and is pending a prune.
    #[serde(default, deserialize_with = "deserialize_entry_condition", skip_serializing_if = "is_default")]
    pub leaving: Option<&'a str>,
    /// A condition on an `entry`. If it is true, a cascade deletes the object only after a person confirms it.
    #[serde(default, deserialize_with = "deserialize_entry_condition", skip_serializing_if = "is_default")]
    pub asks: Option<&'a str>,
}

impl InventoryDefinition<'static> {
    pub(crate) const DEFAULT: Self = InventoryDefinition {
        entries: None,
        format: None,
        release: false,
        release_objects: None,
        any_cluster: false,
        owner: None,
        places_all: false,
        complete_when: None,
        skip: None,
        leaving: None,
        asks: None,
    };
}

/// How a tool deletes objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct DeleteDefinition<'a> {
    /// The service accounts of the tool's controllers. Each is a suffix of the name, or a pattern with `*` that matches
    /// all of `namespace:name`.
    #[serde(default, deserialize_with = "deserialize_list", skip_serializing_if = "is_default")]
    pub accounts: &'a [&'a str],
    /// A template for the service account that the controller impersonates, in the resource's namespace.
    #[serde(default, deserialize_with = "deserialize_template", skip_serializing_if = "is_default")]
    pub service_account: Option<&'a str>,
    /// The name suffixes of the service accounts that act on behalf of a person.
    #[serde(default, deserialize_with = "deserialize_list", skip_serializing_if = "is_default")]
    pub people: &'a [&'a str],
    /// A condition under which the controller is reconciling the resource, and may be pruning.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub at_work: Option<&'a str>,
    /// A condition under which a person has confirmed the current prune.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub confirmed: Option<&'a str>,
    /// A condition under which a controller manages the resource. If it is false, the resource is no longer reconciled.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub managed: Option<&'a str>,
    /// A condition under which the tool prunes objects that are removed from its manifests. Only `check` reads it.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub prunes: Option<&'a str>,
    /// Conditions on an object that is removed from the manifests. If any is true, a prune retains the object.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrList<String>")]
    pub spares_in_prune: &'a [&'a str],
    /// A condition under which the controller uninstalls the release after a failed upgrade. Only `check` reads it.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub reinstalls: Option<&'a str>,
    /// A condition that must be true for an uninstall to count as the remediation of a failed Helm operation, which may
    /// delete the objects that the operation created.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub remediates: Option<&'a str>,
    /// Conditions that must all be true for the deletion of the resource to cascade to its inventory.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrList<String>")]
    pub cascades: &'a [&'a str],
    /// Conditions on an object in the inventory. If any is true, the object is retained when the resource is deleted.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrList<String>")]
    pub spares: &'a [&'a str],
    /// A condition under which a cascade retains every object, except those for which `despite` is true.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub spares_all: Option<&'a str>,
    /// A condition on an object in the inventory. If it is true, `sparesAll` does not apply to the object.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub despite: Option<&'a str>,
    /// Whether the tool deletes with the propagation policy `Foreground`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub foreground: bool,
    /// A condition under which a person must confirm before the resource's objects are deleted with it.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub asks: Option<&'a str>,
    /// A condition on an object in the inventory. If it is true, a person must confirm the object's deletion.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub asks_for: Option<&'a str>,
    /// A condition on an object. If it is true, the object is a hook, which the tool deletes and creates on every run.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub hook: Option<&'a str>,
    /// A condition on the resource or on an object. If it is true, a delete may be part of a forced recreation, which no
    /// annotation prevents.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub forces: Option<&'a str>,
    /// The annotation, as `key=value`, that excludes an object from a prune.
    #[serde(default, deserialize_with = "deserialize_assignment", skip_serializing_if = "is_default")]
    pub keep: Option<&'a str>,
    /// The annotation that retains an object when the resource is deleted, if it differs from `keep`.
    #[serde(default, deserialize_with = "deserialize_assignment", skip_serializing_if = "is_default")]
    pub keep_in_cascade: Option<&'a str>,
    /// An annotation for a retained object that lets the resource become ready although the object was not pruned.
    #[serde(default, deserialize_with = "deserialize_assignment", skip_serializing_if = "is_default")]
    pub overlook: Option<&'a str>,
    /// A merge patch for the resource, after which its deletion does not cascade.
    #[serde(default, deserialize_with = "deserialize_patch", skip_serializing_if = "is_default")]
    pub detach: Option<&'a str>,
    /// Additional text for the denial of a prune.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<&'a str>,
    /// A kind that creates and deletes resources of the tool, such as an ApplicationSet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generator: Option<Generator<'a>>,
    /// How to recognise a resource that deploys previews of pull requests. Its prunes need no consent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previews: Option<PreviewDefinition<'a>>,
}

impl DeleteDefinition<'static> {
    pub(crate) const DEFAULT: Self = DeleteDefinition {
        accounts: &[],
        service_account: None,
        people: &[],
        at_work: None,
        confirmed: None,
        managed: None,
        prunes: None,
        spares_in_prune: &[],
        reinstalls: None,
        remediates: None,
        cascades: &[],
        spares: &[],
        spares_all: None,
        despite: None,
        foreground: false,
        asks: None,
        asks_for: None,
        hook: None,
        forces: None,
        keep: None,
        keep_in_cascade: None,
        overlook: None,
        detach: None,
        note: None,
        generator: None,
        previews: None,
    };
}

/// A kind that creates and deletes resources of the tool, and is their controller owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Generator<'a> {
    /// The `apiVersion` and `kind` of the generator.
    pub resource: ResourceKind<'a>,
    /// The name suffix of the service account of the generator's controller.
    pub account: &'a str,
    /// If this key occurs anywhere in `spec.generators`, the generated resources are previews, whose deletion is intended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preview_key: Option<&'a str>,
    /// A condition on the generator. If it is true, its controller orphans the generated resources when the generator is
    /// deleted. With foreground deletion, the garbage collector deletes them first.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub leaves: Option<&'a str>,
    /// A merge patch for the generator, after which the deletion of a generated resource does not cascade.
    #[serde(default, deserialize_with = "deserialize_patch", skip_serializing_if = "is_default")]
    pub detach: Option<&'a str>,
}

/// The input providers of a resource. The resource deploys previews if all of them supply pull requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct PreviewDefinition<'a> {
    /// The `apiVersion` and `kind` of the providers, which are in the resource's namespace.
    pub resource: ResourceKind<'a>,
    /// The path of the list that refers to the providers. Each entry has a `name` or a label `selector`.
    #[serde(deserialize_with = "deserialize_list_path")]
    pub entries: &'a str,
    /// A condition on a provider. If it is true, the provider supplies pull requests.
    #[serde(deserialize_with = "deserialize_condition")]
    pub when: &'a str,
    /// A condition under which the resource also has other inputs, so that it does not count as a preview.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub unless: Option<&'a str>,
}

impl<'a> PreviewDefinition<'a> {
    /// Returns the list request for the providers, with the fields that `when` reads.
    pub(crate) fn build_query(&self) -> ListQuery<'a> {
        let mut masks = FieldMasks::default();
        masks.add_condition(Some(self.when), None);
        ListQuery::from_kind(self.resource.api_version, self.resource.kind, masks.finish())
    }
}

/// Whether and when a tool reverts a manual edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct DriftDefinition<'a> {
    /// When the tool reverts an edit, as a phrase for messages, such as "at its next sync".
    pub undone: &'a str,
    /// A condition under which the tool reverts an edit immediately.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub heals: Option<&'a str>,
    /// A condition under which the tool reverts no edits, such as a suspended resource.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub silent: Option<&'a str>,
    /// Conditions on the edited object. If any is true, the tool does not revert edits to it.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrList<String>")]
    pub opt_out: &'a [&'a str],
    /// The fields that the resource excludes from drift detection.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: Option<IgnoredFields<'a>>,
    /// The key of an annotation on the object. Its value is YAML, whose `jsonPointers` are also excluded from drift
    /// detection.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore_annotation: Option<&'a str>,
}

impl DriftDefinition<'static> {
    pub(crate) const DEFAULT: Self =
        DriftDefinition { undone: "", heals: None, silent: None, opt_out: &[], ignored: None, ignore_annotation: None };
}

/// A list of fields that the owner excludes from drift detection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct IgnoredFields<'a> {
    /// The path of the list of ignore rules.
    #[serde(deserialize_with = "deserialize_list_path")]
    pub entries: &'a str,
    /// A template for the kind to which an `entry` applies.
    #[serde(deserialize_with = "deserialize_entry_template")]
    pub kind: &'a str,
    /// The path of the JSON pointers in an `entry`. An entry without pointers excludes the whole object.
    #[serde(deserialize_with = "deserialize_entry_path")]
    pub pointers: &'a str,
}
