//! A real Kubernetes control plane on loopback, for tests. Every unexpected result causes a panic.

pub(crate) mod api;
mod audit;
mod command;
mod control_plane;
pub mod data_loss_scenarios;
pub mod documented_commands;
pub(crate) mod http;
pub mod incidents;
mod kubewarden;
pub mod large_cluster_fixture;
mod manifests;
pub(crate) mod pki;
mod process;
mod programs;
mod registry;
mod test_cluster;
pub mod timing;
mod wait;
mod webhook;
pub mod workflows;
mod workloads;

pub use api::{ApiClient, ApiResponse, ResourceType};
pub use audit::AuditEvent;
pub use command::{CommandOutput, CommandResult};
pub use control_plane::{ControlPlane, ControlPlaneOptions};
pub use kubewarden::FakeKubewarden;
pub use manifests::PolicyManifests;
pub use process::{ServerProcess, allocate_port, is_listening, write_file};
pub use programs::{HelmVersion, find_debian_tool, find_installed_tool, find_on_path};
pub use registry::Registry;
pub use test_cluster::TestCluster;
pub use wait::wait_until;
pub use webhook::{AdmissionExchange, PolicyWebhook};

pub use crate::get_repository_root;
