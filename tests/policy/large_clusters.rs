//! The lookup cost of a delete, and `foreign-delete`, on a cluster with many Helm releases.

use serde_json::{Value, json};

use crate::support::*;

const NOW_RFC3339: &str = "2027-01-15T08:00:00Z";
/// `NOW_RFC3339` as a Unix timestamp.
const NOW_SECONDS: i64 = 1_800_000_000;
const THREE_DAYS_AGO: i64 = NOW_SECONDS - 3 * 86_400;

fn set_modified_time(secret: Value, time: i64) -> Value {
    secret.with_label("modifiedAt", time.to_string()).with_metadata(json!({"resourceVersion": time.to_string()}))
}

/// Returns the Secrets of `count` releases whose last operation started at `time` and did not succeed.
fn build_stuck_releases(count: usize, time: i64) -> impl Iterator<Item = Value> {
    let statuses = ["uninstalling", "pending-upgrade", "failed", "pending-rollback"].into_iter().cycle();
    (0..count).zip(statuses).flat_map(move |(index, status)| {
        let name = format!("a{index}");
        [(1, "deployed"), (2, status)].map(|(revision, status)| {
            set_modified_time(build_release_secret(&name, revision, status, &build_config_map_manifest([&name])), time)
        })
    })
}

fn build_config_map_delete(others: impl IntoIterator<Item = Value>) -> Case {
    let owner_secret = set_modified_time(build_web_release_secret("one", 1, "deployed"), NOW_SECONDS - 7200);
    let write = build_delete(build_config_map().with_helm_owner("one"))
        .with_cluster(others.into_iter().chain([owner_secret, read_default_cluster_role()]));
    Case { now: Some(NOW_RFC3339.into()), ..write }
}

#[test]
fn delete_makes_at_most_14_lookups_with_30_stuck_releases() {
    let flux_labels = json!({}).with_flux_owner("helm", "shop", "one");
    let simple_case = build_config_map_delete(build_stuck_releases(30, THREE_DAYS_AGO));
    // The worst case: the ClusterRole cannot be read, and the owner must be fetched to detect a prune.
    let worst_case = simple_case
        .clone()
        .with_user("system:serviceaccount:ci:deployer")
        .with_request(json!({"oldObject": flux_labels}));
    for outcome in [simple_case.evaluate(), worst_case.evaluate_with_kind_interceptor("ClusterRole", deny_lookup)] {
        outcome.assert_verdict("accept");
        assert!(outcome.lookups.len() <= 14, "{:#?}", outcome.lookups);
    }
}

#[test]
fn running_uninstall_is_found_among_any_number_of_stuck_releases() {
    for count in [10, 30, 300] {
        let running = set_modified_time(build_web_release_secret("z", 1, "uninstalling"), NOW_SECONDS);
        build_config_map_delete(build_stuck_releases(count, THREE_DAYS_AGO).chain([running]))
            .assert_verdict("deny foreign-delete");
    }
}

#[test]
fn running_releases_are_read_up_to_a_limit_and_then_the_delete_warns() {
    let run_with_release_count = |count| {
        let running = set_modified_time(build_web_release_secret("z", 1, "uninstalling"), NOW_SECONDS - 60);
        build_config_map_delete(build_stuck_releases(count, NOW_SECONDS).chain([running])).evaluate()
    };
    run_with_release_count(20).assert_verdict("deny foreign-delete");
    let over_limit = run_with_release_count(40);
    assert_eq!(
        over_limit.warnings(),
        ["[foreign-delete] Allowed, but not fully evaluated: too many releases are being changed to read them all"]
    );
    over_limit.get_audit_annotation("unchecked").assert_contains("too many releases");
}

#[test]
fn lookup_bytes_of_a_delete_do_not_grow_with_release_history() {
    let count_response_bytes = |revisions: u32| {
        let build_history = |index| {
            let status = move |revision| if revision == revisions { "deployed" } else { "superseded" };
            (1..=revisions).map(move |revision| {
                set_modified_time(
                    build_release_secret(&format!("b{index}"), revision, status(revision), ""),
                    THREE_DAYS_AGO,
                )
            })
        };
        let write =
            build_config_map_delete((0..30).flat_map(build_history).chain(build_stuck_releases(30, THREE_DAYS_AGO)));
        let result = write.evaluate();
        result.assert_verdict("accept");
        result.lookup_byte_count
    };
    assert!(
        count_response_bytes(20) * 10 <= count_response_bytes(2) * 12,
        "{} against {}",
        count_response_bytes(20),
        count_response_bytes(2)
    );
}
