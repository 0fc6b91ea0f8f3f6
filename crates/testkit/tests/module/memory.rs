//! Worst-case requests within Kubewarden's 2 MiB payload limit use no more memory than `docs/limits.md` states.

use ownership_guard::limits;
use serde_json::{Value, json};
use testkit::cases;
use testkit::cases::Case;
use testkit::host::CallOutput;
use testkit::objects::*;

use crate::POLICY;

const MAX_MEMORY_BYTES: usize = 96 << 20;

/// Evaluates `case`, asserts that peak memory is at most `MAX_MEMORY_BYTES`, and returns the response.
fn evaluate_within_memory_limit(case: &Case) -> Value {
    let payload = case.build_payload();
    assert!(payload.len() <= 2 << 20, "a payload of {} bytes exceeds Kubewarden's limit", payload.len());
    let CallOutput { response, memory_bytes: memory } = POLICY.evaluate_case(case, &payload).unwrap();
    println!("{} kB of payload, {} kB of memory", payload.len() / 1000, memory / 1000);
    assert!(memory <= MAX_MEMORY_BYTES, "peak memory is {memory} bytes");
    serde_json::from_slice(&response).unwrap()
}

/// Builds a release Secret of release `two` with `manifest`. `declared_size` overrides the uncompressed size in the
/// gzip trailer.
fn build_release_secret(revision: u32, status: &str, manifest: &str, declared_size: Option<u32>) -> Value {
    let mut compressed =
        compress_gzip(json!({"name": "two", "namespace": "shop3", "manifest": manifest}).to_string().as_bytes());
    if let Some(size) = declared_size {
        let size_offset = compressed.len() - 4;
        compressed[size_offset..].copy_from_slice(&size.to_le_bytes());
    }
    build_release_secret_from_bytes("two", revision, status, &compressed).with_namespace("shop3")
}

/// Builds an upgrade in which both revisions have `manifest`, so that the policy decodes two release Secrets.
fn build_upgrade_case(manifest: &str, declared_size: Option<u32>) -> Case {
    let mut case = cases::load_case("helm3-record-would-take-objects");
    case.request["object"] = build_release_secret(2, "pending-upgrade", manifest, declared_size);
    case.objects.as_mut().unwrap().push(build_release_secret(1, "deployed", manifest, declared_size));
    case
}

const FOREIGN_SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n";

#[test]
fn largest_release_secrets_are_evaluated_within_the_memory_limit() {
    let many_documents = "---\n{apiVersion: v1,kind: Pod,metadata: {name: a}}\n".repeat(limits::MAX_ENTRIES / 2);
    let labels = "a: b,".repeat(limits::MAX_DOCUMENT_YAML_BYTES / 6);
    let dense = format!("---\n{{apiVersion: v1,kind: Pod,metadata: {{name: a,labels: {{{labels}}}}}}}\n").repeat(5);
    let aliased = format!(
        "---\n{{kind: List,o: &o {{apiVersion: v1,kind: Pod,metadata: {{name: a,labels: {{{labels}}}}}}},items: [{}]}}\n",
        "*o,".repeat(12)
    );
    let nested = format!("---\n{}\n", "- ".repeat(limits::MAX_DOCUMENT_YAML_BYTES / 2 - 9));
    let flat = format!("---\n[[{}]]\n", "a,".repeat(limits::MAX_DOCUMENT_YAML_BYTES / 2 - 9));
    for expensive_document in [dense, aliased.repeat(4), nested, flat] {
        let manifest = [
            FOREIGN_SERVICE,
            &many_documents,
            &expensive_document,
            "---\napiVersion: v1\nkind: Pod\nmetadata: {name: b}\nspec: ",
        ]
        .concat();
        let padding = "x".repeat(limits::MAX_RELEASE_SECRET_BYTES - manifest.len() - 50_000);
        assert_eq!(evaluate_within_memory_limit(&build_upgrade_case(&(manifest + &padding), None))["accepted"], false);
    }
}

#[test]
fn oversized_release_secret_is_accepted_within_the_memory_limit_for_any_declared_size() {
    let manifest = [FOREIGN_SERVICE, &"#".repeat(5 * limits::MAX_RELEASE_SECRET_BYTES)].concat();
    for declared_size in [None, Some(limits::MAX_RELEASE_SECRET_BYTES as u32)] {
        let response = evaluate_within_memory_limit(&build_upgrade_case(&manifest, declared_size));
        assert_eq!(response["accepted"], true);
        response["audit_annotations"]["unchecked"].expect_str().assert_contains("release Secret");
    }
}

#[test]
fn owner_references_at_and_above_the_entry_limit_fit_the_memory_limit() {
    for (count, annotation_key) in [(limits::MAX_ENTRIES, "warned"), (limits::MAX_ENTRIES + 1, "unchecked")] {
        let mut case = cases::load_case("cluster-role-binding-owned-by-config-map");
        let build_reference =
            |index| json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": format!("{index}")});
        case.request["object"]["metadata"]["ownerReferences"] = (0..count).map(build_reference).collect();
        assert!(evaluate_within_memory_limit(&case)["audit_annotations"][annotation_key].is_string());
    }
}

/// Evaluates `case` with `item_count` objects from `build_item` as the list of `kind`. Returns the failed lookups.
fn evaluate_with_list(case: &Case, kind: &'static str, item_count: usize, build_item: fn(usize) -> String) -> String {
    let items: Vec<String> = (0..item_count).map(build_item).collect();
    let list = format!(r#"{{"items":[{}]}}"#, items.join(",")).into_bytes();
    let cluster = case.build_cluster();
    let list_length = list.len();
    let host = move |operation: &str, payload: &[u8]| match cases::Query::parse(operation, payload)? {
        cases::Query::List(query) if query.kind == kind => Ok(list.clone()),
        _ => cluster.handle_host_call(operation, payload),
    };
    let outcome = POLICY.with_time(case.get_unix_time()).call_function("validate", &case.build_payload(), host);
    let CallOutput { response, memory_bytes: memory } =
        outcome.unwrap_or_else(|error| panic!("{item_count} of {kind}: {error}"));
    println!("{item_count} of {kind}: {} MB of list, {} MB of memory", list_length / 1_000_000, memory / 1_000_000);
    let response: Value = serde_json::from_slice(&response).unwrap();
    response["audit_annotations"]["lookup-failed"].as_str().unwrap_or_default().to_owned()
}

fn build_small_pvc(index: usize) -> String {
    format!(
        r#"{{"metadata":{{"namespace":"shop","name":"data-{index}","uid":"{index}","labels":{{"kustomize.toolkit.fluxcd.io/name":"k{index}","kustomize.toolkit.fluxcd.io/namespace":"flux"}}}},"status":{{"phase":"Bound"}}}}"#
    )
}

fn build_padded_pvc(index: usize) -> String {
    build_bound_pvc(&format!("shop/data-{index}"))
        .with_annotation("example.com/padding", "x".repeat(250_000))
        .to_string()
}

fn build_application(index: usize) -> String {
    let build_entry = |entry_index| {
        format!(
            r#"{{"group":"acme.io","version":"v1","kind":"Widget","namespace":"team-{index}","name":"a-widget-with-a-usual-name-{entry_index}","status":"Synced"}}"#
        )
    };
    let entries: Vec<String> = (0..200).map(build_entry).collect();
    format!(
        r#"{{"metadata":{{"namespace":"argocd","name":"app-{index}","uid":"{index}"}},"spec":{{"destination":{{"name":"in-cluster"}}}},"status":{{"resources":[{}]}}}}"#,
        entries.join(",")
    )
}

#[test]
fn list_of_any_size_is_evaluated_or_is_a_lookup_error() {
    let widget_crd = build_crd("acme.io/v1 Widget");
    let mut objects = vec![widget_crd.clone(), build_crd("argoproj.io/v1alpha1 Application")];
    // The policy searches the inventories for each labelled object without an owner, with an index if there are many.
    objects.extend(
        (0..20).map(|index| build_object(&format!("acme.io/v1 Widget other/widget-{index}")).with_label("a", "b")),
    );
    let deletes = [build_object("v1 Namespace shop"), widget_crd.with_helm_owner("operator")]
        .map(|target| cases::write::build_delete(target).with_cluster(objects.clone()));
    type BuildItem = fn(usize) -> String;
    let lists: [(&str, &[usize], BuildItem); 3] = [
        ("PersistentVolumeClaim", &[20_000, 60_000, 80_000, 250_000], build_small_pvc),
        ("PersistentVolumeClaim", &[100, 240, 560], build_padded_pvc),
        ("Application", &[1_000, 1_900, 2_300, 5_000], build_application),
    ];
    for (kind, item_counts, build_item) in lists {
        let mut exceeds_limit = Vec::new();
        for &item_count in item_counts {
            let failed_lookups = deletes.each_ref().map(|case| evaluate_with_list(case, kind, item_count, build_item));
            exceeds_limit.push(failed_lookups.concat().contains("exceeds the memory limit"));
        }
        assert_eq!((exceeds_limit.first(), exceeds_limit.last()), (Some(&false), Some(&true)), "{kind}");
    }
}

#[test]
fn host_enforces_the_kubewarden_memory_limit() {
    let error = POLICY.call_function("validate", &vec![b' '; 257 << 20], |_, _| Ok(Vec::new())).unwrap_err();
    error.to_string().assert_contains("unreachable");
}
