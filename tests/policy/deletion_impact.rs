//! Compares the deletion impact with a reference model on generated clusters, and tests sizes above the lookup budget.

use std::cell::Cell;

use fastrand::Rng;
use serde_json::Value;

use crate::cluster_model::{ClusterModel, Kind};
use crate::support::*;
use crate::unconfirmed_delete::{build_long_lived_pvc, set_default_date};

/// The maximum number of lookups for denying a prune of any size.
const MAX_LOOKUPS: usize = 25;

struct PruneScenario {
    model: ClusterModel,
    deleted: usize,
    write: Case,
}

/// Returns every possible prune in the random model of each of `seeds`.
fn generate_scenarios(seeds: std::ops::Range<u64>) -> impl Iterator<Item = PruneScenario> {
    seeds.flat_map(|seed| {
        let shipped = seed % 2 == 0;
        let model = ClusterModel::random("shop", &mut Rng::with_seed(seed), !shipped);
        let scenario = |deleted| {
            Some(PruneScenario {
                write: Case { has_default_grants: shipped, ..model.build_prune(deleted)? },
                model: model.clone(),
                deleted,
            })
        };
        (0..model.nodes.len()).filter_map(scenario).collect::<Vec<_>>()
    })
}

impl PruneScenario {
    #[track_caller]
    fn assert(&self, condition: bool, outcome: &CaseResult) {
        let nodes = || self.model.nodes.iter().enumerate().map(|entry| format!("{entry:?}")).collect::<Vec<_>>();
        assert!(condition, "deleting {} of {:#?}\n{}", self.deleted, nodes(), outcome.response);
    }
}

fn is_data_loss(outcome: &CaseResult) -> bool {
    outcome.get_audit_annotation("denied").contains("[data-loss]")
}

#[test]
fn prune_is_denied_if_and_only_if_the_model_loses_data() {
    let mut counts = [0, 0];
    let mut presumed_count = 0;
    for scenario in generate_scenarios(0..400) {
        let PruneScenario { model, deleted, write } = &scenario;
        let outcome = write.evaluate();
        let loses_data = model.loses_data(*deleted);
        // A Member that cannot be read may belong to another database than the deleted one.
        if outcome.message().contains("This assumes") {
            let is_database = |index: &usize| matches!(model.nodes[*index].kind, Kind::Database | Kind::Crd);
            scenario.assert(write.has_default_grants && model.list_cascade(*deleted).iter().any(is_database), &outcome);
            presumed_count += 1;
            continue;
        }
        scenario.assert(is_data_loss(&outcome) == loses_data, &outcome);
        // `shared-delete` evaluates the other objects that a CRD or a Namespace cascades to.
        let is_container = |index: &usize| matches!(model.nodes[*index].kind, Kind::Namespace | Kind::Crd);
        let deletes_container = model.list_cascade(*deleted).iter().any(is_container);
        scenario.assert(deletes_container || outcome.is_denied() == loses_data, &outcome);
        if write.request["operation"] == "DELETE" && loses_data {
            let by_user = write.clone().with_user("alice").evaluate();
            scenario.assert(!is_data_loss(&by_user), &by_user);
        }
        counts[usize::from(loses_data)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 100) && presumed_count > 5, "{counts:?} {presumed_count}");
}

#[test]
fn adding_objects_never_turns_a_denial_into_a_pass() {
    let mut rng = Rng::with_seed(1);
    let others: Vec<Value> =
        (0..4).flat_map(|index| ClusterModel::random(&format!("a{index}"), &mut rng, true).build_objects()).collect();
    let mut checked_count = 0;
    for mut scenario in generate_scenarios(200..260).filter(|scenario| scenario.write.evaluate().is_denied()) {
        // Also add releases inside the pruned tree, where the search visits them before the loss.
        let tools: Vec<usize> =
            (0..scenario.model.nodes.len()).filter(|index| scenario.model.nodes[*index].kind.is_tool()).collect();
        for _ in 0..12 {
            let release = scenario.model.add(Kind::HelmRelease, rng.choice(tools.iter().copied()));
            let pvc = scenario.model.add(Kind::Pvc, Some(release));
            scenario.model.nodes[pvc].is_retained = true;
        }
        let cluster = scenario.model.build_objects().into_iter().chain(others.clone());
        let grown = scenario.model.build_prune(scenario.deleted).unwrap().with_cluster(cluster);
        let outcome = Case { has_default_grants: scenario.write.has_default_grants, ..grown }.evaluate();
        scenario.assert(outcome.is_denied(), &outcome);
        checked_count += 1;
    }
    assert!(checked_count > 25, "{checked_count}");
}

#[test]
fn no_failed_lookup_turns_a_denial_into_a_pass() {
    let mut checked_count = 0;
    for scenario in generate_scenarios(260..285) {
        let baseline = scenario.write.evaluate();
        let kind = scenario.model.nodes[scenario.deleted].kind;
        let is_cascading_kind = scenario.write.request["operation"] == "DELETE"
            && (kind.is_tool() || matches!(kind, Kind::Namespace | Kind::Crd));
        if !baseline.is_denied() {
            continue;
        }
        for (position, lookup) in baseline.lookups.iter().enumerate() {
            let lookup_count = Cell::new(0);
            let failed_once = scenario.write.evaluate_with_interceptor(|query| {
                let index = lookup_count.replace(lookup_count.get() + 1);
                if index == position { fail_lookup(query) } else { None }
            });
            scenario.assert(failed_once.is_denied(), &failed_once);
            // Deleting a CRD, a Namespace or a tool's resource is denied even if every lookup of one kind fails.
            if is_cascading_kind && baseline.lookups[..position].iter().all(|earlier| earlier.kind() != lookup.kind()) {
                let failed_always = scenario.write.evaluate_with_kind_interceptor(lookup.kind(), fail_lookup);
                scenario.assert(failed_always.is_denied(), &failed_always);
            }
            checked_count += 1;
        }
    }
    assert!(checked_count > 200, "{checked_count}");
}

/// Evaluates the prune of a Kustomization with 500 HelmReleases. Calls `add_objects` with each one's position and node index.
fn run_large_prune(add_objects: impl Fn(&mut ClusterModel, usize, usize)) -> CaseResult {
    let mut model = ClusterModel::new("shop", Kind::Kustomization);
    let child = model.add(Kind::Kustomization, Some(0));
    for position in 0..500 {
        let release = model.add(Kind::HelmRelease, Some(child));
        model.add(Kind::ConfigMap, Some(release));
        add_objects(&mut model, position, release);
    }
    // Most clusters have a database that the policy may not read.
    let mut other = ClusterModel::new("other", Kind::Database);
    other.add(Kind::Pvc, Some(0));
    let write =
        model.build_prune(child).unwrap().with_cluster(model.build_objects().into_iter().chain(other.build_objects()));
    write.with_default_grants().evaluate()
}

#[test]
fn prune_of_500_releases_is_denied_in_bounded_lookups_for_any_pvc_position() {
    for pvc_positions in [0..1, 250..251, 499..500, 0..500] {
        let outcome = run_large_prune(|model, position, release| {
            if pvc_positions.contains(&position) {
                model.add(Kind::Pvc, Some(release));
            }
        });
        outcome.assert_verdict("deny data-loss");
        assert!(outcome.lookups.len() <= MAX_LOOKUPS, "{pvc_positions:?}: {:#?}", outcome.lookups);
    }
}

#[test]
fn prune_of_500_releases_is_denied_for_a_database_in_the_last_release() {
    let outcome = run_large_prune(|model, position, release| {
        if position == 499 {
            let database = model.add(Kind::Database, Some(release));
            model.add(Kind::Pvc, Some(database));
        }
    });
    outcome.assert_verdict("deny data-loss");
}

#[test]
fn prune_of_500_stateless_releases_passes_without_a_warning() {
    run_large_prune(|_, _, _| {}).assert_verdict("accept");
}

#[test]
fn unreadable_owner_is_presumed_to_be_a_dependent_unless_a_deploy_tool_lists_it() {
    let mut model = ClusterModel::new("shop", Kind::Kustomization);
    let database = model.add(Kind::Database, Some(0));
    let member = model.add(Kind::Member, Some(database));
    model.add(Kind::Pvc, Some(member));
    let denial = model.build_prune(database).unwrap().with_default_grants().evaluate();
    denial.message().assert_contains(
        "This assumes that it owns Member shop/shop-2, which cannot be read; grant Member.shop.example",
    );

    model.nodes[member].parent = Some(0);
    model.build_prune(database).unwrap().with_default_grants().assert_verdict("accept");
}

#[test]
fn pvc_of_a_superseded_release_secret_is_not_protected() {
    for (status, expected) in [("superseded", "accept"), ("deployed", "deny unconfirmed-delete")] {
        let owner = build_object("v1 Secret").with_label("owner", "helm").with_label("status", status);
        let pvc = build_long_lived_pvc("data").with_owner_references(&[build_controller_reference_to(&owner)]);
        set_default_date(build_delete(owner.clone())).with_cluster([owner, pvc]).assert_verdict(expected);
    }
}

#[test]
fn owners_of_every_built_in_kind_but_pod_are_followed() {
    for type_name in ["v1 Secret", "v1 Service", "v1 Node worker", "v1 Namespace other", "v1 PersistentVolumeClaim"] {
        let owner = build_object(type_name);
        let pvc = build_long_lived_pvc("data").with_owner_references(&[build_controller_reference_to(&owner)]);
        assert_eq!(
            set_default_date(build_delete(owner.clone())).with_cluster([owner, pvc]).get_verdict(),
            "deny unconfirmed-delete",
            "{type_name}"
        );
    }
}
