//! The identity of an object: its group, kind, namespace and name.

use super::kubernetes::{find_built_in_kind, matches_qualified_kind, split_api_version};
use super::object::{Object, OwnerReference};
use crate::util::text::sanitize_text;

/// Identifies an object. It is displayed as `Kind namespace/name`, with sanitized text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectName {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    /// Ends in `*` if the API server has yet to generate the suffix.
    pub name: String,
}

impl ObjectName {
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let group = split_api_version(api_version).0.into();
        ObjectName { group, kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// Returns the name of the owner that `reference` names, for a dependent in `namespace`.
    pub(crate) fn from_owner_reference(reference: &OwnerReference<'_>, namespace: &str) -> Self {
        let is_cluster_scoped =
            find_built_in_kind(reference.group(), &reference.kind).is_some_and(|kind| !kind.namespaced);
        let namespace = if is_cluster_scoped { "" } else { namespace };
        Self::new(&reference.api_version, &reference.kind, namespace, &reference.name)
    }

    /// Returns a copy with an empty namespace.
    pub fn without_namespace(&self) -> Self {
        ObjectName { namespace: String::new(), ..self.clone() }
    }

    /// Returns the display name, with the usual abbreviation of a long kind, as in `PVC shop/data`.
    pub(crate) fn format_abbreviated(&self) -> String {
        let abbreviation = match (&*self.group, &*self.kind) {
            ("", "PersistentVolumeClaim") => "PVC",
            ("apiextensions.k8s.io", "CustomResourceDefinition") => "CRD",
            _ => return self.to_string(),
        };
        ObjectName { kind: abbreviation.to_owned(), ..self.clone() }.to_string()
    }

    /// Returns whether the kind is not built into Kubernetes.
    pub fn is_custom(&self) -> bool {
        find_built_in_kind(&self.group, &self.kind).is_none()
    }

    /// Returns the group, the kind, the namespace and the name, as a cache key.
    pub(crate) fn as_key(&self) -> [&str; 4] {
        [&self.group, &self.kind, &self.namespace, &self.name]
    }

    /// Returns whether the object is of `kind`, written as `Kind.group`.
    pub fn has_kind(&self, kind: &str) -> bool {
        matches_qualified_kind(kind, &self.group, &self.kind)
    }

    /// Returns whether this name, from a manifest or an inventory, refers to `object`. Such an entry may have a
    /// namespace although its custom kind is cluster-scoped.
    pub fn refers_to(&self, object: &ObjectName) -> bool {
        (&self.name, &self.kind, &self.group) == (&object.name, &object.kind, &object.group)
            && (object.namespace.is_empty() || self.namespace == object.namespace)
    }

    pub fn from_object(object: &Object<'_>) -> Self {
        ObjectName {
            group: object.group.to_string(),
            kind: object.kind.to_string(),
            namespace: object.namespace.to_string(),
            name: if object.name.is_empty() { [&object.generate_name, "*"].concat() } else { object.name.to_string() },
        }
    }
}

impl std::fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(
            formatter,
            "{} {}{slash}{}",
            sanitize_text(&self.kind),
            sanitize_text(&self.namespace),
            sanitize_text(&self.name)
        )
    }
}
