//! What a rule requires of its deployment: the writes that must reach it, and the kinds that it reads. The match
//! conditions, the grants, the RBAC and the fields that the plugin retains of an object are derived from these.

use super::MarkerKey;
use crate::model::cluster::ListQuery;
use crate::model::kubernetes::{format_qualified_kind, split_api_version};

/// The operation of an admission request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// Selects writes that must reach a rule. It may select writes without a diagnostic, but must not omit one that has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteSelector<'a> {
    pub operation: Operation,
    /// `Kind.group`, or `None` for every kind.
    pub kind: Option<&'a str>,
    /// A write is selected if all of these are true.
    pub predicates: Vec<MatchPredicate<'a>>,
}

/// A property of a write that the API server can test. It refers to the incoming object, or in a delete to the stored one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatchPredicate<'a> {
    MarkerChanges(MarkerKey<'a>),
    /// This top-level field changes.
    FieldChanges(&'a str),
    /// The value below these nested keys changes.
    PathChanges(Vec<&'a str>),
    /// The stored object satisfies this condition on its labels, annotations, name and namespace.
    OldObjectSatisfies(&'a str),
    ReferencesChange,
    HasReferences,
    HasMarker(MarkerKey<'a>),
    /// The label or annotation is absent or empty.
    LacksMarker(MarkerKey<'a>),
    MarkerEquals(MarkerKey<'a>, &'a str),
    MarkerStartsWith(MarkerKey<'a>, &'a str),
    FieldManagerIs(&'a str),
    FieldManagerStartsWith(&'a str),
    UserEndsWith(&'a str),
    /// The user is neither a service account nor any other machine identity.
    UserIsHuman,
    /// One of these wildcard patterns matches a manager in `managedFields`.
    HasFieldManager(&'a [&'a str]),
    /// The kind, without its group, is one of these.
    KindIsOneOf(&'a [&'a str]),
    /// The kind, without its group, is not this one.
    KindIsNot(&'a str),
    /// The kind is not in the core group, and ends with this suffix.
    CustomKindEndsWith(&'a str),
    GroupEndsWith(&'a str),
    /// `namespace/name` is one of these.
    NameIsOneOf(&'a [&'a str]),
    /// An owner reference has `controller: true`.
    HasController,
    /// The object is a custom resource with `spec.storage`, as those of most database operators are.
    HasStorageSpec,
    /// `spec.replicas` decreases, or `spec.ordinals` changes.
    RemovesOrdinals,
    AllOf(Vec<MatchPredicate<'a>>),
    AnyOf(Vec<MatchPredicate<'a>>),
}

impl<'a> WriteSelector<'a> {
    /// Selects the writes of any kind for which all `predicates` are true.
    pub(crate) fn new(operation: Operation, predicates: impl Into<Vec<MatchPredicate<'a>>>) -> Self {
        WriteSelector { operation, kind: None, predicates: predicates.into() }
    }

    /// Selects the creation of a Helm release Secret whose manifest is about to be applied.
    pub(crate) fn for_pending_release_secrets() -> Self {
        let predicates = [
            MatchPredicate::MarkerEquals(MarkerKey::Label("owner"), "helm"),
            MatchPredicate::MarkerStartsWith(MarkerKey::Label("status"), "pending-"),
        ];
        WriteSelector::new(Operation::Create, predicates)
    }

    /// Restricts the selector to `kind`, given as `Kind.group`.
    pub(crate) fn with_kind(self, kind: &'a str) -> Self {
        WriteSelector { kind: Some(kind), ..self }
    }
}

/// A kind that a rule looks up, or whose fields it reads in a stored object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KindRead<'a> {
    /// Empty if the fields are those of the evaluated object, which needs no grant. `kind` is then `Kind.group`.
    pub api_version: &'a str,
    pub kind: &'a str,
    /// Whether the kind is listed. Otherwise its objects are only fetched by name.
    pub is_listed: bool,
    /// Dotted paths that are read besides the metadata.
    pub fields: &'static [&'static str],
    /// The fields are read only of objects with these labels.
    pub label_selector: Option<&'static str>,
}

impl<'a> KindRead<'a> {
    /// The installed policy, whose mode determines whether a denial is shown.
    pub const OWN_POLICY: KindRead<'static> =
        KindRead::get("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", &["spec.mode", "spec.settings"]);

    /// Declares that objects of `kind` are fetched by name, with `fields`.
    pub(crate) const fn get(api_version: &'a str, kind: &'a str, fields: &'static [&'static str]) -> Self {
        KindRead { api_version, kind, is_listed: false, fields, label_selector: None }
    }

    /// Declares that `fields` are read of an evaluated object of `kind`, given as `Kind.group`.
    pub(crate) const fn for_evaluated_object(kind: &'a str, fields: &'static [&'static str]) -> Self {
        KindRead::get("", kind, fields)
    }

    /// Returns whether this reads the evaluated object, and so needs no lookup.
    pub fn is_for_evaluated_object(&self) -> bool {
        self.api_version.is_empty()
    }

    /// Returns the kind as `Kind.group`.
    pub fn qualified_kind(&self) -> String {
        format_qualified_kind(split_api_version(self.api_version).0, self.kind)
    }

    /// Declares the read that a list query makes.
    pub(crate) const fn list(ListQuery { api_version, kind, label_selector, fields, .. }: ListQuery<'a>) -> Self {
        KindRead { api_version, kind, is_listed: true, fields, label_selector }
    }
}
