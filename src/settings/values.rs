//! The parsed settings, and the queries that apply them to a request.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::actions::{Actions, Override};
use super::tables::{filter_built_in, filter_enabled};
use crate::definitions::fields::{ListVisitor, ValidatedString, deserialize_list};
use crate::definitions::{
    ControllerKinds, DataKind, FrozenFields, MarkerDefinition, ReleaseKind, ResourceKind, Selector, SelectorInput,
    SeverityOverride, TargetKind, ToolDefinition,
};
use crate::domain::transition::{DELETED, Transition, parse_transitions};
use crate::domain::{Action, Rule};
use crate::expr::FieldMasks;
use crate::model::helm;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::request::Requester;
use crate::tools;
use crate::util::text::matches_wildcard;
use crate::util::time::SECONDS_PER_DAY;

/// The settings of ownership-guard. `docs/settings.md` explains every key.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Settings<'a> {
    /// The action for the diagnostics of each rule: `deny`, `warn` or `off`.
    pub(super) rules: Actions,
    /// Requests that no rule evaluates. A request is exempt if any key matches.
    pub(crate) exempt: Selector<'a>,
    /// Actions for selected requests. Every key of `match` must match, and the last matching override takes precedence.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) overrides: &'a [Override<'a>],
    /// Ownership transitions that are allowed for all objects, such as "helm:* -> argocd:*".
    #[serde(deserialize_with = "deserialize_transitions")]
    #[schemars(with = "Vec<String>", inner(pattern("->")))]
    pub(crate) hand_overs: &'a [(&'a str, &'a str)],
    /// The age in days above which deleting an object that holds data requires consent.
    pub(super) long_lived_days: u32,
    /// The age in hours up to which a VolumeSnapshot lowers the denial for its PVC to a warning. With 0, none does.
    pub(crate) backup_max_age_hours: u32,
    /// Additional kinds that hold data, or replacements for built-in entries.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) data_kinds: &'a [DataKind<'a>],
    /// Whether the policy looks up other objects in the cluster.
    pub lookups: bool,
    /// Whether the policy adds missing Helm ownership labels and annotations to the objects of a Helm operator.
    pub repair_helm_markers: bool,
    /// Additional deploy tools, or replacements for built-in entries.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) owners: &'a [ToolDefinition<'a>],
    pub(super) controllers: ControllerKinds<'a>,
    /// Additional kinds that install releases, or replacements for built-in entries.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) release_kinds: &'a [ReleaseKind<'a>],
    /// Fields that an update may not change, or replacements for built-in entries.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) frozen_fields: &'a [FrozenFields<'a>],
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) soften: &'a [SeverityOverride<'a>],
    /// Labels and annotations that show an object's ownership metadata to be copied from another object.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) copies: &'a [MarkerDefinition<'a>],
    /// Labels and annotations that contain the version of a CRD.
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) version_markers: &'a [MarkerDefinition<'a>],
    #[serde(deserialize_with = "deserialize_list")]
    pub(super) targets: &'a [TargetKind<'a>],
    /// The built-in tools merged with `owners`. They are merged once, because every rule iterates over them many times.
    #[serde(skip)]
    pub(super) tools: &'a [ToolDefinition<'a>],
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Settings {
            rules: Actions::default(),
            exempt: Selector::default(),
            overrides: &[],
            hand_overs: &[],
            long_lived_days: 30,
            backup_max_age_hours: 0,
            data_kinds: &[],
            lookups: true,
            repair_helm_markers: false,
            owners: &[],
            controllers: ControllerKinds::default(),
            release_kinds: &[],
            frozen_fields: &[],
            soften: &[],
            copies: &[],
            version_markers: &[],
            targets: &[],
            tools: tools::BUILT_IN_TOOLS,
        }
    }
}

/// Deserializes `handOvers` into pairs of patterns, for the old and the new owner id.
fn deserialize_transitions<'de: 'a, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<&'a [(&'a str, &'a str)], D::Error> {
    let texts: &[&str] = ListVisitor(ValidatedString(validate_transitions)).deserialize_from(deserializer)?;
    let transitions: Vec<_> = texts.iter().flat_map(|text| parse_transitions(text).flatten()).collect();
    Ok(transitions.leak())
}

/// Validates that each transition in `text` is `FROM -> TO`, with two owner id patterns. `TO` may also be `deleted`.
fn validate_transitions(text: &str) -> Result<(), String> {
    let is_owner_pattern = |pattern: &str| pattern == "none" || pattern.contains([':', '*']);
    for transition in parse_transitions(text) {
        if !transition.is_some_and(|(from, to)| is_owner_pattern(from) && (is_owner_pattern(to) || to == DELETED)) {
            return Err("expected \"FROM -> TO\" with two owner ids, such as \"helm:* -> argocd:*\"".into());
        }
    }
    Ok(())
}

impl<'a> Settings<'a> {
    /// Returns the enabled tools: the built-in ones, followed by those in `owners`.
    pub fn list_tools(&self) -> impl Iterator<Item = &'a ToolDefinition<'a>> + use<'a> {
        self.tools.iter()
    }

    /// Returns the definition of Helm, or `None` if it is disabled.
    pub(crate) fn find_helm_tool(&self) -> Option<&'a ToolDefinition<'a>> {
        self.list_tools().find(|tool| tool.tool == helm::TOOL)
    }

    /// Returns the tool whose resource kind is the kind of `object`. A configured tool overrides a built-in one.
    pub fn find_tool_by_resource(&self, object: &ObjectName) -> Option<&'a ToolDefinition<'a>> {
        self.list_tools().filter(|tool| tool.has_resource(object)).last()
    }

    /// Returns the merge patch after which deleting `resource`, a tool's resource or generator, retains its objects.
    /// The patch comes from the settings, so it must pass through `sanitize_text` before it is printed.
    pub fn find_detach_patch(&self, resource: &ObjectName) -> Option<&'a str> {
        for tool in self.list_tools() {
            let Some(deletes) = &tool.deletes else { continue };
            if deletes.detach.is_some() && tool.has_resource(resource) {
                return deletes.detach;
            }
            if let Some(generator) = &deletes.generator
                && generator.detach.is_some()
                && generator.resource.is_kind_of(resource)
            {
                return generator.detach;
            }
        }
        None
    }

    /// Returns the enabled release kinds: the built-in ones, followed by the configured ones.
    pub fn list_release_kinds(&self) -> impl Iterator<Item = &'a ReleaseKind<'a>> + use<'a> {
        filter_built_in(tools::RELEASE_KINDS, self.release_kinds).chain(filter_enabled(self.release_kinds))
    }

    /// Returns the enabled entries of `frozenFields`: the built-in ones, followed by the configured ones.
    pub fn list_frozen_fields(&self) -> impl Iterator<Item = &'a FrozenFields<'a>> + use<'a> {
        filter_built_in(tools::DESTRUCTIVE_FIELDS, self.frozen_fields).chain(filter_enabled(self.frozen_fields))
    }

    /// Returns the enabled data kinds. The configured ones come first, because the first match takes precedence.
    pub fn list_data_kinds(&self) -> impl Iterator<Item = &'a DataKind<'a>> + use<'a> {
        self.list_data_kind_entries().filter(|kind| kind.enabled)
    }

    /// Returns the configured entries of `dataKinds` and the built-in ones that they do not replace, enabled or not.
    pub fn list_data_kind_entries(&self) -> impl Iterator<Item = &'a DataKind<'a>> + use<'a> {
        self.data_kinds.iter().chain(filter_built_in(tools::DATA_KINDS, self.data_kinds))
    }

    /// Returns the data kind that matches the object `name`, or `None` if such an object holds no data. An entry with a
    /// `label` matches no name, so that the other objects of its kind cause no lookups.
    pub fn find_data_kind(&self, name: &ObjectName) -> Option<&'a DataKind<'a>> {
        self.find_matching_data_kind(name, &|_| false)
    }

    /// Returns the data kind that matches `object` by its name and its labels.
    pub fn find_data_kind_of(&self, object: &Object<'_>) -> Option<&'a DataKind<'a>> {
        self.find_matching_data_kind(&ObjectName::from_object(object), &|key| object.labels.has_key(key))
    }

    /// Returns the entry with a `label` for the kind of `name`.
    pub(crate) fn find_labelled_data_kind(&self, name: &ObjectName) -> Option<&'a DataKind<'a>> {
        self.list_data_kinds().find(|kind| kind.label.is_some() && kind.is_kind_of(name))
    }

    fn find_matching_data_kind(&self, name: &ObjectName, has_label: &dyn Fn(&str) -> bool) -> Option<&'a DataKind<'a>> {
        let found = self.list_data_kinds().find(|kind| kind.applies_to(name, has_label))?;
        if !found.matches_any_group() {
            return Some(found);
        }
        // A configured entry that narrows or disables a kind or a family also overrides the families of all groups.
        let is_overridden = self.data_kinds.iter().any(|entry| match entry.kind {
            "*" => !entry.enabled && !self.data_kinds.contains(found),
            _ => entry.includes_group(&name.group) || name.has_kind(entry.kind),
        });
        let is_excluded = tools::DATA_KINDS.iter().any(|entry| !entry.enabled && name.has_kind(entry.kind));
        if is_overridden || is_excluded { None } else { Some(found) }
    }

    /// Returns the enabled entries of `soften`, which downgrade denials to warnings. The built-in ones come first.
    pub fn list_severity_overrides(&self) -> impl Iterator<Item = &'a SeverityOverride<'a>> + use<'a> {
        filter_built_in(tools::SEVERITY_OVERRIDES, self.soften).chain(filter_enabled(self.soften))
    }

    /// Returns the labels and annotations that show an object's ownership metadata to be copied from another object.
    pub fn list_copy_markers(&self) -> impl Iterator<Item = &'a MarkerDefinition<'a>> + use<'a> {
        filter_built_in(tools::COPY_MARKERS, self.copies).chain(filter_enabled(self.copies))
    }

    /// Returns the labels and annotations that contain the version of a CRD. The configured ones come first, because
    /// the first match takes precedence.
    pub fn list_version_markers(&self) -> impl Iterator<Item = &'a MarkerDefinition<'a>> + use<'a> {
        filter_enabled(self.version_markers).chain(filter_built_in(tools::VERSION_MARKERS, self.version_markers))
    }

    /// Returns the kinds for which a controller writes a Secret.
    pub fn list_target_kinds(&self) -> impl Iterator<Item = &'a TargetKind<'a>> + use<'a> {
        filter_built_in(tools::TARGET_KINDS, self.targets).chain(filter_enabled(self.targets))
    }

    /// Returns the field masks for lookups of `resource`, which is a tool's resource kind, a generator or a release
    /// kind. All rules use the same masks, so that Kubewarden starts only one watch for the kind.
    pub(crate) fn build_field_masks(&self, resource: ResourceKind<'_>) -> &'static [&'static str] {
        let mut masks = FieldMasks::default();
        for tool in self.list_tools().filter(|tool| tool.resource == Some(resource)) {
            tool.add_field_masks(&mut masks);
        }
        let qualified_kind = resource.get_qualified_kind();
        for release_kind in self.list_release_kinds().filter(|release_kind| release_kind.kind == qualified_kind) {
            release_kind.add_field_masks(&mut masks);
        }
        for generator in self.list_tools().filter_map(|tool| tool.deletes?.generator) {
            if generator.resource == resource {
                masks.add_path("spec.generators", None);
                masks.add_condition(generator.leaves, None);
            }
        }
        masks.finish()
    }

    /// Returns the configured `controllers`, followed by the built-in ones. The first that lists a kind takes precedence.
    pub(crate) fn list_controller_kinds(&self) -> [ControllerKinds<'a>; 2] {
        [self.controllers, tools::CONTROLLER_KINDS]
    }

    /// Returns the action of `rule` for a request that matches no override.
    pub fn get_base_action(&self, rule: Rule) -> Action {
        if let Some(action) = self.rules.get(rule) {
            return action;
        }
        let inherited = rule.list_fallback_rules().find_map(|parent_rule| self.rules.get(parent_rule));
        inherited.unwrap_or(rule.default_action())
    }

    /// Returns the action of `rule` for `request`, with the overrides applied.
    pub(crate) fn get_request_action(&self, rule: Rule, request: &SelectorInput<'_>) -> Action {
        self.find_configured_action(rule, request.writer, request.object).unwrap_or(rule.default_action())
    }

    /// Returns the action of `rule` for `dependent`, an object that `request` deletes indirectly. An override may match
    /// either object. The action is `Off` if `dependent` is exempt.
    pub(crate) fn get_cascade_action(&self, rule: Rule, request: &SelectorInput<'_>, dependent: &Object<'_>) -> Action {
        let dependent = SelectorInput { writer: request.writer, object: dependent };
        if self.exempt.find_matching_key(&dependent).is_some() {
            return Action::Off;
        }
        self.resolve_action(rule, [request, &dependent]).unwrap_or(rule.default_action())
    }

    /// Returns the configured action of `rule`: from the last override that matches one of `inputs` and sets it, or else
    /// from `rules`, or else that of the rule from which it inherits.
    fn resolve_action(&self, rule: Rule, inputs: [&SelectorInput<'_>; 2]) -> Option<Action> {
        let overridden = self.list_matching_overrides(inputs).find_map(|entry| entry.get_action(rule));
        if let Some(action) = overridden.or_else(|| self.rules.get(rule)) {
            return Some(action);
        }
        self.resolve_action(rule.get_fallback_rule()?, inputs)
    }

    /// Returns whether `object`, which `request` deletes and whose data is `age_seconds` old, exceeds `longLivedDays`.
    /// Returns `None` if the age is unknown, unless `longLivedDays` is 0.
    pub(crate) fn is_long_lived(
        &self,
        request: &SelectorInput<'_>,
        object: &Object<'_>,
        age_seconds: Option<i64>,
    ) -> Option<bool> {
        let deleted = SelectorInput { writer: request.writer, object };
        let overridden = self.list_matching_overrides([request, &deleted]).find_map(|entry| entry.long_lived_days);
        match overridden.unwrap_or(self.long_lived_days) {
            0 => Some(true),
            days => Some(age_seconds? > i64::from(days) * SECONDS_PER_DAY),
        }
    }

    /// Returns the overrides that match one of `inputs`, in reverse order.
    fn list_matching_overrides<'t>(
        &'t self,
        inputs: [&'t SelectorInput<'t>; 2],
    ) -> impl Iterator<Item = &'t Override<'t>> {
        self.overrides.iter().rev().filter(move |entry| inputs.iter().any(|input| entry.selector.matches_all(input)))
    }

    /// Returns the action that the settings configure for `rule` when `writer` writes `object`, or `None` if the rule's
    /// default applies.
    pub fn find_configured_action(&self, rule: Rule, writer: &Requester<'_>, object: &Object<'_>) -> Option<Action> {
        self.resolve_action(rule, [&SelectorInput { writer, object }; 2])
    }

    /// Returns whether `exempt` matches a write of `object` by `writer`.
    pub fn is_exempt(&self, writer: &Requester<'_>, object: &Object<'_>) -> bool {
        self.exempt.find_matching_key(&SelectorInput { writer, object }).is_some()
    }

    /// Returns whether an entry of `handOvers` matches `transition`.
    pub(crate) fn allows_transition(&self, transition: &Transition) -> bool {
        self.hand_overs.iter().any(|(from_pattern, to_pattern)| {
            matches_wildcard(from_pattern, &transition.from) && matches_wildcard(to_pattern, &transition.to)
        })
    }

    /// Returns whether `rule` is enabled for any request, either by its base action or by an override.
    pub(crate) fn is_rule_enabled(&self, rule: Rule) -> bool {
        let enables_rule = |entry: &Override<'_>| {
            let action =
                std::iter::once(rule).chain(rule.list_fallback_rules()).find_map(|rule| entry.get_action(rule));
            action.is_some_and(|action| action != Action::Off)
        };
        self.get_base_action(rule) != Action::Off || self.overrides.iter().any(enables_rule)
    }
}
