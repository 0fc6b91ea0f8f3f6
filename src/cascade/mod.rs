//! What a deletion cascades to: through the garbage collector, the tools' controllers, CRDs and Namespaces.

pub mod cascading_kinds;
pub mod data_lookups;
pub mod index;
pub mod plan;
pub mod prediction;
mod presumed_dependents;
pub mod scale_down;
pub mod search;
pub mod storage;
pub mod teardown;
pub mod volumes;
pub mod workloads;
