//! The interface through which rules read a cluster. The policy implements it with host calls, and the plugin with a
//! Kubernetes client or a dump.

use super::name::ObjectName;

/// Read access to a cluster. Objects are returned as JSON text, of which rules read only the metadata and the query's
/// `fields`.
pub trait Cluster {
    /// Returns the current state of one object. It bypasses caches, which may have a deleted object of the same name.
    fn get(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>>;

    /// Returns a list object whose `items` are the matches in all namespaces. The result may be slightly stale.
    fn list(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>>;

    /// Like [`Cluster::get`], but the result may be a few seconds old.
    fn get_cached(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        self.get(query)
    }

    /// Returns whether a list of this kind would complete. With `None`, the caller probes with a get first.
    fn can_list(&self, _api_version: &str, _kind: &str) -> Option<bool> {
        Some(true)
    }

    /// Returns whether lists are served from watches, as in Kubewarden. A watch can lag far behind, and a list of a
    /// kind that is no longer served never completes.
    fn uses_watch_cache(&self) -> bool {
        false
    }

    /// Returns whether lookups have the policy's own permissions, so that a permission error shows a missing grant. In
    /// the plugin it shows only what a dump or the user's role lacks.
    fn has_policy_permissions(&self) -> bool {
        false
    }

    /// Returns whether `byte_count` more bytes can be allocated for the results of lookups.
    fn has_memory_for(&self, _byte_count: usize) -> bool {
        true
    }
}

/// The parameters of a get of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GetQuery<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// Ignored for a cluster-scoped kind.
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    /// Dotted paths that are needed besides the metadata.
    pub fields: &'static [&'static str],
}

impl<'q> GetQuery<'q> {
    pub fn from_name(api_version: &'q str, name: &'q ObjectName, fields: &'static [&'static str]) -> Self {
        let namespace = Some(&*name.namespace).filter(|namespace| !namespace.is_empty());
        GetQuery { api_version, kind: &name.kind, namespace, name: &name.name, fields }
    }
}

/// The parameters of a list. The selectors and the fields are static, because Kubewarden keeps a permanent watch for
/// each distinct query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListQuery<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub label_selector: Option<&'static str>,
    /// Only a cluster that [uses a watch cache](Cluster::uses_watch_cache) receives a query with this selector.
    pub field_selector: Option<&'static str>,
    /// The field selector for the CRD of `kind`. Without it, all CRDs are listed to check that `kind` is served.
    pub crd_selector: Option<&'static str>,
    /// Dotted paths that are needed besides the metadata.
    pub fields: &'static [&'static str],
}

impl<'a> ListQuery<'a> {
    /// Creates a query for all objects of `kind`.
    pub const fn from_kind(api_version: &'a str, kind: &'a str, fields: &'static [&'static str]) -> Self {
        ListQuery { api_version, kind, label_selector: None, field_selector: None, crd_selector: None, fields }
    }
}

/// The result of a get or a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupResult<T> {
    Found(T),
    /// The object is known not to exist.
    NotFound(NotFoundReason),
    /// The lookup failed, so the object may or may not exist.
    Error(LookupError),
}

impl<T> LookupResult<T> {
    pub fn map<U>(self, transform: impl FnOnce(T) -> U) -> LookupResult<U> {
        self.and_then(|value| LookupResult::Found(transform(value)))
    }

    pub fn and_then<U>(self, transform: impl FnOnce(T) -> LookupResult<U>) -> LookupResult<U> {
        match self {
            LookupResult::Found(value) => transform(value),
            LookupResult::NotFound(reason) => LookupResult::NotFound(reason),
            LookupResult::Error(error) => LookupResult::Error(error),
        }
    }

    /// Returns the error if the lookup failed.
    pub fn get_error(&self) -> Option<LookupError> {
        if let LookupResult::Error(error) = self { Some(*error) } else { None }
    }

    /// Returns the value if it was found, and discards any error.
    pub fn into_option(self) -> Option<T> {
        if let LookupResult::Found(value) = self { Some(value) } else { None }
    }
}

/// What a lookup did not find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotFoundReason {
    /// The kind is served, and has no such object.
    Object,
    /// The cluster does not serve the kind at that version.
    Kind,
}

/// The reason why a lookup has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupError {
    /// The policy is not granted the kind, so every lookup of that kind fails.
    NotGranted,
    /// RBAC forbids this lookup.
    Forbidden,
    /// The kind is namespaced, and the get named no namespace.
    NeedsNamespace,
    /// Any other failure, which may be transient.
    Failed,
    /// A limit on the work for one request was exceeded.
    LimitExceeded,
}

impl LookupError {
    /// Returns whether the error results from the installation's permissions, so that a retry would fail too.
    pub fn is_permission_denied(self) -> bool {
        matches!(self, LookupError::NotGranted | LookupError::Forbidden)
    }
}
