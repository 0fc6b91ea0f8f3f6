//! Resolves the owners of an object from its metadata and from cluster lookups. The entry point is
//! [`resolver::OwnerResolver`].

pub mod accounts;
pub mod argocd_clusters;
pub mod claims;
pub mod generators;
pub mod hand_over;
pub mod helm_operation;
pub mod inventory;
pub mod owner_chain;
pub mod placement;
pub mod previews;
pub mod references;
mod release_secret_list;
pub mod release_secrets;
pub mod resolver;
pub mod resources;
pub mod root_owner;
pub mod yielding;
