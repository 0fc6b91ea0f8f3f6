//! The definition of a data kind: a kind whose deletion destroys something that cannot be recreated from Git.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::*;
use super::resource::ResourceKind;
use crate::domain::MarkerKey;
use crate::domain::requirements::{KindRead, MatchPredicate, Operation, WriteSelector};
use crate::expr::{FieldMasks, ObjectView};
use crate::model::cluster::ListQuery;
use crate::model::kubernetes::join_api_version;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::util::cache::intern_names;
use crate::util::text::sanitize_text;

/// The fields that state the size of an object's data, in order of precedence.
const SIZE_PATHS: [&[&str]; 2] = [&["status", "capacity", "storage"], &["spec", "resources", "requests", "storage"]];

/// Returns the size of the data of `object` as a quantity that is safe to print, such as `10Gi`.
pub fn get_data_size(object: &Object<'_>) -> Option<String> {
    SIZE_PATHS.iter().find_map(|path| object.json.get_text_at(path)).map(|size| sanitize_text(&size))
}

/// A kind whose deletion destroys something that cannot be recreated from Git.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct DataKind<'a> {
    /// `Kind.group`, or a family of kinds: `*.` followed by a suffix of their API groups, `*` for all groups, or `*`
    /// followed by a suffix of the names of custom kinds, as in `*Bucket`.
    #[serde(deserialize_with = "deserialize_kind_or_family")]
    #[schemars(pattern(r"^([A-Za-z][A-Za-z0-9-]*(\.[a-z0-9.-]+)?|\*(\.[a-z0-9.-]+|[A-Z][A-Za-z0-9]*)?)$"))]
    pub kind: &'a str,
    /// `false` disables the built-in entry with the same `kind`, or excludes the kind from a built-in family.
    #[serde(default = "default_true", skip_serializing_if = "Clone::clone")]
    pub enabled: bool,
    /// Restricts a family to these kinds. Each is `Kind`, or `Kind.` followed by a prefix of its API group. The default
    /// is all kinds.
    #[serde(default, deserialize_with = "deserialize_list", skip_serializing_if = "is_default")]
    pub only: &'a [&'a str],
    /// Restricts a single kind to these objects. Each is `namespace/name`.
    #[serde(default, deserialize_with = "deserialize_namespaced_name", skip_serializing_if = "is_default")]
    pub names: &'a [&'a str],
    /// Restricts a single kind to the objects that have this label.
    #[serde(default, deserialize_with = "deserialize_key", skip_serializing_if = "is_default")]
    pub label: Option<&'a str>,
    /// The API versions at which the policy is granted lookups of the kind. Evaluating a direct delete of one of its
    /// objects needs no grant.
    #[serde(default, deserialize_with = "deserialize_list", skip_serializing_if = "is_default")]
    pub versions: &'a [&'a str],
    /// What deleting an object destroys, as a phrase for messages, such as "its messages".
    #[serde(default, skip_serializing_if = "is_default")]
    pub loses: Option<&'a str>,
    /// A condition on the object. If it is true, deleting the object destroys no data.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub unless: Option<&'a str>,
    /// A condition on the object. An update that makes it true destroys the data, regardless of `unless`.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub destroyed_when: Option<&'a str>,
    /// A condition on the object. If it is true, the data is only presumed, and counts once it is older than
    /// `longLivedDays`.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub presumed_when: Option<&'a str>,
    /// Whether operators replace such objects as routine, so that a controller owner does not show one to be in use.
    #[serde(default, skip_serializing_if = "is_default")]
    pub routine: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_use: Option<UsageDefinition<'a>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub storage: Option<StorageDefinition<'a>>,
}

/// What shows that an object is in use when an operator deletes it, other than a controller owner. Without any key, it is
/// always in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct UsageDefinition<'a> {
    /// A condition on the object, which must be true.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub when: Option<&'a str>,
    /// A template for the name of its PersistentVolume, which must be bound to a PVC. If that lookup fails, the object
    /// is in use only if it has `when`.
    #[serde(default, deserialize_with = "deserialize_template", skip_serializing_if = "is_default")]
    pub persistent_volume: Option<&'a str>,
}

/// The cluster-scoped storage object, such as a PersistentVolume, that determines whether the data is retained when the
/// object is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct StorageDefinition<'a> {
    /// The `apiVersion` and `kind` of the storage object.
    pub resource: ResourceKind<'a>,
    /// A template for the name of the storage object. It is evaluated on the deleted object.
    #[serde(deserialize_with = "deserialize_template")]
    pub name: &'a str,
    /// A condition on the storage object. If it is true, the data is retained.
    #[serde(deserialize_with = "deserialize_condition")]
    pub retained: &'a str,
    /// A merge patch for the storage object that makes `retained` true.
    #[serde(default, deserialize_with = "deserialize_patch", skip_serializing_if = "is_default")]
    pub retain: Option<&'a str>,
    /// A condition on the storage object. If it is true, that object has stored data since its creation, so that its
    /// age is the age of the data. If a person deletes the object by name, this is assumed even if the condition is false.
    #[serde(default, deserialize_with = "deserialize_condition", skip_serializing_if = "is_default")]
    pub used_since_creation: Option<&'a str>,
}

impl DataKind<'static> {
    pub(crate) const DEFAULT: Self = DataKind {
        kind: "",
        enabled: true,
        only: &[],
        names: &[],
        label: None,
        versions: &[],
        loses: None,
        unless: None,
        destroyed_when: None,
        presumed_when: None,
        routine: false,
        in_use: None,
        storage: None,
    };
}

impl<'a> DataKind<'a> {
    /// Returns the suffix of the family's API groups, or `None` unless `kind` is a family of groups.
    pub(crate) fn get_group_suffix(&self) -> Option<&'a str> {
        self.kind.strip_prefix('*').filter(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    }

    /// Returns the suffix of the family's kinds, or `None` unless `kind` has the form `*Bucket`.
    pub fn get_kind_suffix(&self) -> Option<&'a str> {
        self.kind.strip_prefix('*').filter(|suffix| suffix.starts_with(char::is_uppercase))
    }

    /// Returns whether `kind` is a family of kinds.
    pub fn is_family(&self) -> bool {
        self.kind.starts_with('*')
    }

    /// Returns whether this is a family whose members are identified by their names and fields, not by their group.
    pub fn matches_any_group(&self) -> bool {
        self.kind == "*" || self.get_kind_suffix().is_some()
    }

    /// Returns whether `names` or `label` restrict the entry to some objects of its kind.
    pub fn selects_objects(&self) -> bool {
        !self.names.is_empty() || self.label.is_some()
    }

    /// Returns whether this is a family that includes the API group `group`.
    pub(crate) fn includes_group(&self, group: &str) -> bool {
        self.get_group_suffix().is_some_and(|suffix| group.ends_with(suffix))
    }

    /// Returns the kinds in `only`, sorted and without their groups.
    pub fn list_member_kinds(&self) -> &'static [&'static str] {
        let kinds: BTreeSet<&str> = self.only.iter().filter_map(|member| member.split('.').next()).collect();
        intern_names(kinds.into_iter().map(str::to_owned).collect())
    }

    /// Returns whether `object` has this kind, or a kind of this family.
    pub(crate) fn is_kind_of(&self, object: &ObjectName) -> bool {
        if let Some(suffix) = self.get_kind_suffix() {
            return object.kind.ends_with(suffix) && object.is_custom();
        }
        let Some(suffix) = self.get_group_suffix() else { return object.has_kind(self.kind) };
        let is_member = |member: &&str| match member.split_once('.') {
            Some((kind, group_prefix)) => {
                kind == object.kind && object.group.strip_prefix(group_prefix).is_some_and(|rest| rest.starts_with('.'))
            }
            None => *member == object.kind,
        };
        object.group.ends_with(suffix) && (self.only.is_empty() || self.only.iter().any(is_member))
    }

    /// Returns whether the entry applies to the object `name`. `has_label` returns whether that object has a label.
    pub(crate) fn applies_to(&self, name: &ObjectName, has_label: &dyn Fn(&str) -> bool) -> bool {
        let is_named = |listed: &&str| listed.split_once('/') == Some((&name.namespace, &name.name));
        self.is_kind_of(name)
            && (self.names.is_empty() || self.names.iter().any(is_named))
            && self.label.is_none_or(has_label)
    }

    /// Returns the selector of the deletes of the entry's objects.
    pub fn build_delete_selector(&self) -> WriteSelector<'a> {
        let mut predicates: Vec<MatchPredicate<'a>> = Vec::new();
        predicates.extend(self.get_kind_suffix().map(MatchPredicate::CustomKindEndsWith));
        if let Some(suffix) = self.get_group_suffix()
            && (!suffix.is_empty() || self.only.is_empty())
        {
            predicates.push(MatchPredicate::GroupEndsWith(suffix));
        }
        if !self.only.is_empty() {
            predicates.push(MatchPredicate::KindIsOneOf(self.list_member_kinds()));
        }
        if !self.names.is_empty() {
            predicates.push(MatchPredicate::NameIsOneOf(self.names));
        }
        predicates.extend(self.label.map(|key| MatchPredicate::HasMarker(MarkerKey::Label(key))));
        let selector = WriteSelector::new(Operation::Delete, predicates);
        if self.is_family() { selector } else { selector.with_kind(self.kind) }
    }

    /// Returns whether deleting `object`, which has this kind, destroys data.
    pub(crate) fn has_data_in(&self, object: &Object<'_>) -> bool {
        !ObjectView::new(object).satisfies(self.unless)
    }

    /// Returns the field masks for a lookup of this kind: the fields that its conditions and templates read, and the size
    /// of a volume.
    pub fn build_field_masks(&self) -> &'static [&'static str] {
        let mut masks = FieldMasks::default();
        masks.add_condition(self.unless, None);
        masks.add_condition(self.destroyed_when, None);
        masks.add_condition(self.presumed_when, None);
        masks.add_condition(self.in_use.and_then(|usage| usage.when), None);
        masks.add_template(self.in_use.and_then(|usage| usage.persistent_volume), None);
        masks.add_template(self.storage.map(|storage| storage.name), None);
        if self.storage.is_some_and(|storage| storage.resource.kind == "PersistentVolume") {
            for path in SIZE_PATHS {
                masks.add_path(&path.join("."), None);
            }
        }
        masks.finish()
    }

    /// Returns the reads that the policy must be granted: each kind at each of `versions`, and the storage kind. The
    /// objects in `names` are never listed.
    pub(crate) fn list_reads(&self) -> Vec<KindRead<'a>> {
        let mut reads: Vec<KindRead<'a>> = Vec::new();
        for query in self.build_list_queries() {
            reads.push(KindRead { is_listed: self.names.is_empty(), ..KindRead::list(query) });
        }
        reads.extend(self.storage.map(|storage| KindRead::list(storage.build_list_query())));
        reads
    }

    /// Returns the list query for each kind at each of `versions`.
    pub(crate) fn build_list_queries(&self) -> Vec<ListQuery<'a>> {
        let label_selector = self.label.and_then(|key| intern_names(vec![key.to_owned()]).first().copied());
        let qualified_kinds = match self.kind.strip_prefix('*') {
            Some(suffix) => self.only.iter().map(|member| [member, suffix].concat()).collect(),
            None => vec![self.kind.to_owned()],
        };
        let mut queries = Vec::new();
        for qualified_kind in intern_names(qualified_kinds) {
            let (kind, group) = qualified_kind.split_once('.').unwrap_or((qualified_kind, ""));
            let api_versions =
                intern_names(self.versions.iter().map(|version| join_api_version(group, version)).collect());
            for api_version in api_versions {
                let query = ListQuery::from_kind(api_version, kind, self.build_field_masks());
                queries.push(ListQuery { label_selector, ..query });
            }
        }
        queries
    }
}

impl<'a> StorageDefinition<'a> {
    /// Returns the list query for the storage objects, with the fields that the conditions read.
    pub(crate) fn build_list_query(&self) -> ListQuery<'a> {
        let mut masks = FieldMasks::default();
        masks.add_condition(Some(self.retained), None);
        masks.add_condition(self.used_since_creation, None);
        ListQuery::from_kind(self.resource.api_version, self.resource.kind, masks.finish())
    }
}
