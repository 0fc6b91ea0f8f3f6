//! Release Secrets, and the manifests, hooks and CRDs in them.
#![no_main]

use ownership_guard::helm::{Manifest, ReleaseIndex, ReleaseSecret};
use ownership_guard::{Json, Object};
use ownership_guard_fuzz::{evaluate_payload, evaluate_with_host};
use serde_json::{Value, json};
use testkit::cases;
use testkit::cases::FakeCluster;
use testkit::cases::write::build_create;
use testkit::objects::{build_release_secret, build_release_secret_from_bytes, compress_gzip, encode_release_payload};

fn decode(stored: &[u8]) -> Option<String> {
    let secret = json!({"data": {"release": encode_release_payload(stored)}}).to_string();
    Some(ReleaseSecret::decode(Json::parse(secret.as_bytes())?).ok()?.manifest)
}

/// No release Secret makes the decoder panic, whichever of its encoding layers is corrupt.
fn check_release_secret(bytes: &[u8]) {
    Json::parse(bytes).map(ReleaseSecret::decode);
    let secret = build_release_secret_from_bytes("web", 1, "deployed", bytes).to_string();
    ReleaseIndex::default().add(&Object::parse(secret.as_bytes()).unwrap());
    let decoded = decode(bytes);
    if bytes.first() != Some(&0x1f) {
        assert_eq!(decode(&compress_gzip(bytes)), decoded);
    }
}

/// No manifest affects the document that follows it.
fn check_manifest(text: &str) {
    let manifest =
        Manifest::parse(&format!("{text}\n---\napiVersion: v1\nkind: Pod\nmetadata: {{name: last}}"), "shop");
    assert_eq!(manifest.entries.last().map(|entry| &*entry.name), Some("last"));
}

fn is_downgrade(old: &Value, new: &Value) -> bool {
    let kind = json!({"group": "apiextensions.k8s.io", "kind": "CustomResourceDefinition"});
    let request = json!({"operation": "UPDATE", "kind": kind, "oldObject": old, "object": new});
    let response = evaluate_payload(&cases::build_validate_payload(&request, &json!({})));
    response["warnings"].as_array().into_iter().flatten().any(|text| text.to_string().starts_with("\"[crd-downgrade]"))
}

/// An unchanged CRD is never a downgrade, and any text in a release's manifest and hooks gets a well-formed response.
/// `input` is two CRDs, with a zero byte between them.
fn check_crds(input: &str) {
    let (old, new) = input.split_once('\0').unwrap_or((input, input));
    let Ok(old) = serde_json::from_str::<Value>(old) else { return };
    assert!(!is_downgrade(&old, &old));
    if let Ok(new) = serde_json::from_str(new) {
        is_downgrade(&old, &new);
    }

    let hooks = json!([{"events": ["pre-install"], "manifest": new}]);
    let content = json!({"name": "web", "namespace": "shop", "manifest": new, "hooks": hooks});
    let install =
        build_create(build_release_secret_from_bytes("web", 1, "pending-install", content.to_string().as_bytes()));
    evaluate_with_host(&install.build_payload(), &|operation, query| {
        if String::from_utf8_lossy(query).contains("CustomResourceDefinition") {
            Ok(old.to_string().into_bytes())
        } else {
            FakeCluster::without_grants().handle_host_call(operation, query)
        }
    });
}

/// Any upgrade gets a well-formed response. This covers the conversion of a manifest's documents to typed bodies.
/// `input` is the deployed and the pending manifest, with a zero byte between them.
fn check_upgrade(input: &str) {
    let Some((old, new)) = input.split_once('\0') else { return };
    let cluster = FakeCluster::new(vec![build_release_secret("web", 1, "deployed", old)]);
    let upgrade = build_create(build_release_secret("web", 2, "pending-upgrade", new));
    evaluate_with_host(&upgrade.build_payload(), &|operation, query| cluster.handle_host_call(operation, query));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.contains(&0) || str::from_utf8(bytes).is_err() {
        check_release_secret(bytes);
    }
    if let Ok(text) = str::from_utf8(bytes) {
        check_manifest(text);
        check_crds(text);
        check_upgrade(text);
    }
});
