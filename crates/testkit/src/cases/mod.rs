//! Admission requests with their expected verdicts, and a fake cluster that serves their lookups.
//!
//! `test_data/README.md` describes the file format.

mod case;
mod cluster;
mod crossover;
mod expectation;
mod prediction;
mod query;
mod random;
mod time;
#[cfg(feature = "library")]
pub mod uninstall;
#[cfg(feature = "library")]
pub mod write;

pub use case::{Case, build_validate_payload, load_all, load_case, load_file};
pub use cluster::FakeCluster;
pub use crossover::{generate_crossovers, load_user_cases};
pub(crate) use expectation::PolicyResponse;
pub use expectation::{Expectation, Verdict};
pub use prediction::PredictionCase;
pub use query::{GetQuery, HostError, ListQuery, Query};
pub use random::generate_json;
pub use time::{get_system_time, get_time_after};
