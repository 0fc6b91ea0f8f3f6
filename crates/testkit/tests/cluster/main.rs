//! Tests of the built module, the chart and `deploy/` on a real control plane. `make test-cluster` runs them.

mod chart;
mod chart_alerts;
mod chart_lifecycle;
mod conditions;
mod data_loss;
mod destructive_updates;
mod exact_consent;
mod fail_closed;
mod flux_operator;
mod garbage_collection;
mod hand_over;
mod helm_takeover;
mod host_errors;
mod incidents;
mod incomplete_lookups;
mod kubernetes_assumptions;
mod large_cluster;
mod large_crds;
mod legitimate_flows;
mod list_errors;
mod long_lived_data;
mod outages;
mod overlays;
mod own_settings;
mod platforms;
mod resources_in_use;
mod routine_writes;
mod stored_values;

use std::sync::LazyLock;

use serde_json::{Value, json};
use testkit::cluster::incidents::{OWNER_KINDS, install_crds};
use testkit::cluster::*;
use testkit::objects::*;

/// A cluster with the default deployment, shared by tests that each use their own namespace.
static DEFAULT_CLUSTER: LazyLock<ControlPlane> =
    LazyLock::new(|| ControlPlane::start().with_policy(&PolicyManifests::from_default_values()));

/// A shared cluster with the default deployment, plus the CRDs of `OWNER_KINDS` and grants to look them up.
static OWNER_KINDS_CLUSTER: LazyLock<ControlPlane> = LazyLock::new(|| {
    let cluster = ControlPlane::start();
    install_crds(&cluster);
    cluster.with_policy(&PolicyManifests::from_default_values().with_granted_kinds(&OWNER_KINDS))
});

const CRD: &str = TestCluster::GADGET_CRD;
const GADGET: &str = TestCluster::GADGET;
const TAKEOVER: &str = TestCluster::TAKEOVER_ARGUMENTS;

/// Generates the tests `$name::helm3` and `$name::helm4` for each function `$name`, which has one `Helm` parameter.
macro_rules! with_both_helms {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn helm3() {
                super::$name(testkit::cluster::HelmVersion::V3);
            }

            #[test]
            fn helm4() {
                super::$name(testkit::cluster::HelmVersion::V4);
            }
        }
    )+};
}
use with_both_helms;
