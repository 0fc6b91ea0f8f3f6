//! Relations between listed objects that neither a claim nor an owner reference declares.

use std::collections::HashMap;

use ownership_guard::helm::{Release, ReleaseIndex};
use ownership_guard::{Crd, Object, ObjectName, OwnerResolver, get_bound_pvc_name};
use serde_json::json;

use crate::source::{ObjectStore, list_field_managers};

/// The plausible seconds from the creation of a chart's CRD to the first deployment of its release. Helm waits up to a
/// minute for the CRDs before it sets the release's timestamp, and its clock may be slightly behind.
const CRD_INSTALL_DELAY_SECONDS: std::ops::RangeInclusive<i64> = -2..=90;

/// StatefulSets by their namespace and the name of their PVCs without the ordinal.
pub type StatefulSetIndex<'a> = HashMap<(String, String), Object<'a>>;

/// Indexes the StatefulSets in `store`, once for each of their `volumeClaimTemplates`.
pub fn index_stateful_sets(store: &ObjectStore) -> StatefulSetIndex<'_> {
    let mut index = StatefulSetIndex::new();
    let Some(stateful_sets) = store.get_index("StatefulSet.apps") else { return index };
    for stateful_set in stateful_sets.objects() {
        for template in stateful_set.json.get_items_at(&["spec", "volumeClaimTemplates"]) {
            if let Some(template_name) = template.get_text_at(&["metadata", "name"]) {
                let pvc_prefix = format!("{template_name}-{}", stateful_set.name);
                index.insert((stateful_set.namespace.to_string(), pvc_prefix), stateful_set.clone());
            }
        }
    }
    index
}

/// Returns the StatefulSet of a PVC, the PVC of a PersistentVolume, or the Service of an Endpoints object.
pub fn find_implicit_parent<'a>(
    object: &Object<'_>,
    stateful_sets: &StatefulSetIndex<'a>,
    store: &'a ObjectStore,
) -> Option<Object<'a>> {
    if object.has_kind("Endpoints") {
        return store.find(&ObjectName { kind: "Service".into(), ..ObjectName::from_object(object) });
    }
    if let Some(pvc_name) = get_bound_pvc_name(object) {
        return store.find(&pvc_name);
    }
    if !object.has_kind("PersistentVolumeClaim") {
        return None;
    }
    let (pvc_prefix, ordinal) = object.name.rsplit_once('-')?;
    ordinal.parse::<u64>().ok()?;
    stateful_sets.get(&(object.namespace.to_string(), pvc_prefix.to_owned())).cloned()
}

/// Returns the release that has installed `crd` from `crds/`: one whose chart contains it, or else the one that Helm
/// was installing when it created `crd`, because a release Secret lacks the files of subcharts.
pub fn find_crd_installer<'r>(crd: &Object<'_>, releases: &'r ReleaseIndex) -> Option<&'r Release> {
    if !crd.has_kind(Crd::KIND) {
        return None;
    }
    let managers = list_field_managers(crd);
    let has_helm_manager = managers.iter().any(|manager| manager.to_lowercase().contains("helm"));
    if !has_helm_manager && !managers.is_empty() {
        return None;
    }
    let get_install_delay = |release: &Release| {
        let delay = release.latest.details.first_deployed? - crd.get_creation_time()?;
        CRD_INSTALL_DELAY_SECONDS.contains(&delay).then_some(delay)
    };
    let by_chart_files = releases
        .iter()
        .filter(|release| release.get_current_revision().details.crd_names.iter().any(|name| *name == crd.name))
        .min_by_key(|release| get_install_delay(release).unwrap_or(i64::MAX));
    if by_chart_files.is_some() || !has_helm_manager {
        return by_chart_files;
    }
    let delays = releases.iter().filter_map(|release| Some((get_install_delay(release)?, release)));
    delays.min_by_key(|(delay, _)| (*delay < 0, delay.abs())).map(|(_, release)| release)
}

/// Returns whether the policy would consider `object` applied manually, or whether that is undecidable because the dump
/// has no field managers.
pub fn may_be_applied_manually(object: &Object<'_>) -> bool {
    let managers = list_field_managers(object);
    if managers.is_empty() || OwnerResolver::is_applied_manually(object) {
        return true;
    }
    // The store replaces `managedFields` with a list of names, so they are converted back for the library.
    let managed_fields: Vec<_> = managers.iter().map(|manager| json!({ "manager": manager })).collect();
    let restored = json!({ "metadata": { "managedFields": managed_fields } }).to_string();
    Object::parse(restored.as_bytes()).is_ok_and(|restored| OwnerResolver::is_applied_manually(&restored))
}

#[cfg(test)]
mod tests {
    use ownership_guard::kubernetes::LAST_APPLIED_ANNOTATION;
    use serde_json::Value;

    use super::*;

    fn evaluate_metadata(metadata: &Value) -> bool {
        let json = json!({ "metadata": metadata }).to_string();
        may_be_applied_manually(&Object::parse(json.as_bytes()).unwrap())
    }

    #[test]
    fn last_applied_annotation_is_ignored_on_an_object_with_a_controller() {
        let mut metadata = json!({ "annotations": { LAST_APPLIED_ANNOTATION: "{}" }, "managers": ["operator"] });
        assert!(evaluate_metadata(&metadata));
        metadata["ownerReferences"] = json!([{ "apiVersion": "example.com/v1", "kind": "Database", "name": "db", "uid": "1", "controller": true }]);
        assert!(!evaluate_metadata(&metadata));
    }

    #[test]
    fn field_managers_are_evaluated_in_both_representations() {
        for (manager, expected) in [("kubectl-create", true), ("operator", false)] {
            assert_eq!(evaluate_metadata(&json!({ "managers": [manager] })), expected);
            assert_eq!(evaluate_metadata(&json!({ "managedFields": [{ "manager": manager }] })), expected);
        }
    }

    #[test]
    fn object_without_field_managers_may_be_applied_manually() {
        assert!(evaluate_metadata(&json!({})));
    }
}
