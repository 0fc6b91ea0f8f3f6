//! The inputs that all steps of a check share.

use ownership_guard::helm::ReleaseId;
use ownership_guard::{
    LookupError, LookupResult, Object, ObjectName, ObjectSnapshot, OwnerResolver, Requester, Settings,
};

use super::applier::Applier;
use super::base::Base;
use super::kinds::KindCatalog;
use super::manifests::Manifests;
use super::simulated_cluster::SimulatedCluster;
use crate::findings::PolicyContext;
use crate::input::FileLocation;
use crate::source::{CachingCluster, Source};

/// Returns the file and line in the repository that declare an object.
pub type SourceLocator<'a> = &'a dyn Fn(&ObjectName) -> Option<FileLocation>;

/// How the change will be deployed.
#[derive(Default)]
pub struct CheckOptions<'a> {
    /// The namespace of the manifests that specify none.
    pub namespace: &'a str,
    /// The Helm release that applies the manifests without an owner. If `None`, a client such as kubectl applies them.
    pub release: Option<&'a ReleaseId>,
    pub take_ownership: bool,
    pub field_manager: Option<&'a str>,
    /// The arguments of `--delete`, each an owner id or `KIND/NAME`.
    pub deletes: &'a [String],
    /// The base of `--base`. Its dump is then also the source.
    pub base: Option<&'a Base>,
    /// It is set with `--base-ref`.
    pub find_source_location: Option<SourceLocator<'a>>,
}

/// The manifests, the options, and the cluster before and during the change.
pub struct CheckContext<'a> {
    pub source: &'a dyn Source,
    pub manifests: &'a Manifests,
    pub options: &'a CheckOptions<'a>,
    pub policy: &'a PolicyContext<'a>,
    /// The same as `policy.tool_settings`.
    pub tool_settings: &'a Settings<'a>,
    pub kinds: &'a KindCatalog<'a>,
    /// The cluster before the change.
    pub stored_cluster: &'a CachingCluster<'a>,
    /// Resolves owners in `stored_cluster`.
    pub stored_resolver: &'a OwnerResolver<'a>,
    pub simulated_cluster: &'a SimulatedCluster<'a>,
}

impl<'a> CheckContext<'a> {
    /// Returns a resolver on the simulated cluster. It caches its results, so it does not see later simulated writes.
    pub fn create_resolver(&self) -> OwnerResolver<'a> {
        OwnerResolver::unbounded(self.simulated_cluster, self.policy.settings)
    }

    /// Returns the object `name` before the change, with all its fields.
    pub fn get_stored_object(&self, api_version: &str, name: &ObjectName) -> LookupResult<ObjectSnapshot> {
        self.stored_cluster.get_full_object(api_version, name).and_then(|json| match Object::parse(&json) {
            Ok(object) => LookupResult::Found(ObjectSnapshot::from_object(&object)),
            Err(_) => LookupResult::Error(LookupError::Failed),
        })
    }

    /// Returns the requester of the writes of `applier`. The command line overrides its username and field manager.
    pub fn build_requester(&self, applier: &Applier<'_>) -> Requester<'a> {
        let default = &applier.requester;
        let applied_by = &self.policy.writer.username;
        Requester {
            username: if applied_by.is_empty() { default.username.clone() } else { applied_by.clone() },
            field_manager: self.options.field_manager.map_or_else(|| default.field_manager.clone(), Into::into),
            groups: Vec::new(),
        }
    }
}
