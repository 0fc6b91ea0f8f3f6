//! Tests against real Flux, Argo CD, CloudNativePG and Kubewarden controllers. `make test-gitops` runs them.

mod argo_accidents;
mod argo_lifecycle;
mod cloudnative_pg;
mod consent;
mod destructive_updates;
mod flux_accidents;
mod flux_lifecycle;
mod kubewarden;
mod kubewarden_outages;
mod mass_deletes;
mod objects;

use std::sync::LazyLock;

use serde_json::{Value, json};
use testkit::cluster::wait_until;
use testkit::gitops::argo::{self, build_app_project, build_argo_application, build_argo_application_set};
use testkit::gitops::flux::{self, build_flux_helm_release, build_flux_kustomization};
use testkit::gitops::{GitOpsCluster, GitOpsScenario, ScenarioVariant, get_manifest_path};

use crate::objects::*;

static GUARDED: LazyLock<GitOpsCluster> =
    LazyLock::new(|| GitOpsCluster::start_guarded().with_flux().with_argo(&json!({})));
static UNGUARDED: LazyLock<GitOpsCluster> =
    LazyLock::new(|| GitOpsCluster::start_unguarded().with_flux().with_argo(&json!({})));

fn set_up_unguarded(scenario_name: &str, description: &'static str) -> GitOpsScenario<'static> {
    GitOpsScenario::new(&UNGUARDED, scenario_name, ScenarioVariant::Unguarded, description)
}

fn set_up_retaining(scenario_name: &str, description: &'static str) -> GitOpsScenario<'static> {
    GitOpsScenario::new(&GUARDED, scenario_name, ScenarioVariant::Retain, description)
}

fn set_up_consenting(scenario_name: &str, description: &'static str) -> GitOpsScenario<'static> {
    GitOpsScenario::new(&GUARDED, scenario_name, ScenarioVariant::Consent, description)
}

/// Generates one test for each `$function`, which runs with the policy installed.
///
/// `$tool` and `$name` form the name of the scenario's Namespace and of its recorded cases in `test_data/`.
/// `$description` becomes the field `why` of those cases.
macro_rules! guarded_tests {
    ($tool:literal; $($function:ident($name:literal): $description:literal,)*) => {
        mod guarded {
            $(#[test]
            fn $function() {
                super::$function(&crate::set_up_retaining(concat!($tool, "-", $name), $description));
            })*
        }
    };
}

/// Generates three tests for each `$function`: one without the policy, and one for each remediation of the denial.
/// The parameters are those of `guarded_tests`.
macro_rules! accident_tests {
    ($tool:literal; $($function:ident($name:literal): $description:literal,)*) => {
        $(mod $function {
            #[test]
            fn deletes_the_object_without_the_guard() {
                super::$function(&crate::set_up_unguarded(concat!($tool, "-", $name, "-bare"), $description));
            }

            #[test]
            fn is_denied_and_remediation_retains_the_object() {
                super::$function(&crate::set_up_retaining(concat!($tool, "-", $name, "-keep"), $description));
            }

            #[test]
            fn is_denied_and_consent_allows_the_change() {
                super::$function(&crate::set_up_consenting(concat!($tool, "-", $name, "-meant"), $description));
            }
        })*
    };
}

use {accident_tests, guarded_tests};
