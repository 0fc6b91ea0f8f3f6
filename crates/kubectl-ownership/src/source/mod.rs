//! Sources of Kubernetes objects: a live cluster, or a dump of one.

mod auth;
mod cache;
mod client;
mod connect;
mod discovery;
mod dry_run;
mod dump;
mod json;
mod kind;
mod kubeconfig;
mod live;
mod projection;
mod store;
mod tls;
mod writes;

use std::any::Any;
use std::rc::Rc;

use anyhow::Result;
pub use cache::CachingCluster;
pub use connect::connect;
pub use dry_run::WriteResponse;
pub use dump::{Dump, DumpBuilder};
pub use json::{build_established_crd, build_list_json, get_api_version, iter_list_items, matches_label_selector};
pub use kind::Kind;
pub use kubeconfig::{ConnectionFlags, normalize_proxy_variables};
pub use live::LiveCluster;
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::{Cluster, LookupResult, ObjectName};
pub use projection::list_field_managers;
pub use store::ObjectStore;
pub use writes::FIELD_MANAGER;

use crate::input::FileLocation;

/// Whether the cluster serves a kind at an API version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServingStatus {
    Yes {
        namespaced: bool,
    },
    No,
    /// No CRD in the dump defines the kind, and the dump does not show whether an aggregated API server serves it.
    Unlikely,
    Unknown,
}

/// A [`Cluster`] that also supports discovery and bulk listing.
pub trait Source: Cluster + Any {
    /// Returns the kinds whose objects can be listed, each at one API version.
    fn list_kinds(&self) -> Result<Vec<Kind>>;

    /// Returns whether the cluster serves `kind` at `api_version`.
    fn get_serving_status(&self, api_version: &str, kind: &str) -> ServingStatus;

    /// Returns at least the objects of `kinds` that are in `namespace` or cluster-scoped. If `namespace` is `None`,
    /// returns the objects of all namespaces.
    fn list_objects(&self, kinds: &[Kind], namespace: Option<&str>) -> Result<Rc<ObjectStore>>;

    /// Allows [`Source::list_objects`] to omit whether workloads are ready, so that it fetches only their metadata.
    fn omit_workload_readiness(&self) {}

    /// Returns the Helm releases, or at least those called `name`. If the release Secrets cannot be listed
    /// cluster-wide, returns the releases that are stored in `namespace`.
    fn list_releases(&self, name: Option<&str>, namespace: Option<&str>) -> Result<Rc<ReleaseIndex>>;

    /// Returns the object `name` with its body and `managedFields`.
    fn get_full_object(&self, api_version: &str, name: &ObjectName) -> LookupResult<Vec<u8>>;

    /// Returns the name of this source for use in messages, such as the kubeconfig context.
    fn display_name(&self) -> String;

    /// Returns the file and line at which a dump contains the object.
    fn find_location(&self, _: &ObjectName) -> Option<FileLocation> {
        None
    }

    /// Returns whether objects can change between two lookups.
    fn is_live(&self) -> bool {
        false
    }

    /// Returns messages that describe what could not be read.
    ///
    /// Fails if an earlier lookup had a connection error, which a [`LookupResult`] cannot carry.
    fn describe_lookup_errors(&self) -> Result<Vec<String>>;

    /// Returns an error with the "not found" `message`, followed by the lookup errors that may have caused it.
    fn build_not_found_error(&self, message: String) -> anyhow::Error {
        let mut messages = vec![message];
        match self.describe_lookup_errors() {
            Ok(lookup_errors) => messages.extend(lookup_errors),
            Err(error) => messages.push(error.to_string()),
        }
        anyhow::Error::msg(messages.join("; "))
    }
}
