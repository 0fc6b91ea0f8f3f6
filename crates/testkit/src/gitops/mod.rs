//! Runs Flux, Argo CD, CloudNativePG and Kubewarden's controller as local processes against the test control plane.
//!
//! `scripts/test-gitops.sh` checks that the programs are installed, and runs the tests in their own network namespace.

pub mod argo;
pub mod cloudnative_pg;
mod environment;
pub mod flux;
mod git_server;
mod inputs;
pub mod kubewarden;
mod node;
mod periodic_task;
mod pipeline;
mod postgres_instances;
mod prediction;
mod recording;
mod scenario;
mod state;
mod storage;

pub use environment::GitOpsCluster;
pub use inputs::get_manifest_path;
pub use scenario::{GitOpsScenario, ScenarioVariant, TrackedObject};
