//! Adds to each denial the annotation that allows the write, and the file to put it in.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use ownership_guard::hand_over::{ANNOTATION, parse_transitions};
use ownership_guard::helm::RELEASE_SECRET_PREFIX;
use ownership_guard::message::{ManifestAnnotation, Remediation, RemediationKind, build_manifest_annotations};
use ownership_guard::text::format_name_list;
use ownership_guard::{Action, ObjectName};
use serde_json::Value;

use super::context::CheckContext;
use super::git_declarations::GitDeclarations;
use super::results::CheckResults;
use super::writes::WriteEffects;
use crate::findings::{Finding, ManifestConsent};
use crate::input::FileLocation;

/// Attaches a [`ManifestConsent`] to each denial in `results` that an annotation in Git resolves.
pub fn add_consents(context: &CheckContext<'_>, effects: &WriteEffects, results: &mut CheckResults) {
    let base = context.options.base;
    let annotations = move_to_successors(build_manifest_annotations(&results.denials), context, effects, results);
    let mut denial_indices: HashMap<ObjectName, Vec<usize>> = HashMap::new();
    for (index, finding) in results.findings.iter().enumerate().filter(|(_, finding)| finding.action == Action::Deny) {
        denial_indices.entry(finding.object().clone()).or_default().push(index);
    }
    let targets: Vec<ObjectName> = annotations.iter().map(|annotation| annotation.target.clone()).collect();
    let declarations = LazyCell::new(|| GitDeclarations::search(&targets));
    for ManifestAnnotation { target, line: annotation, label, resolved_objects, must_deploy_first } in annotations {
        let manifest = if must_deploy_first {
            // With a cluster, one command replaces this separate deploy.
            base.and_then(|base| base.iter_manifests(&target).next())
        } else {
            effects.find_manifest(&target, context.manifests)
        };
        let next_step = match (&manifest, must_deploy_first) {
            (Some(_), false) => "",
            (Some(_), true) => ", and deploy that before this change",
            (None, false) if context.tool_settings.find_tool_by_resource(&target).is_some() => {
                ", and also pass that manifest to this check with -f"
            }
            (None, _) => continue,
        };
        let location = match &manifest {
            _ if let Some(find_source_location) = context.options.find_source_location => find_source_location(&target),
            Some(manifest) if !manifest.chart_file.path.is_empty() => {
                Some(FileLocation { file: manifest.chart_file.path.clone(), line: 1 })
            }
            Some(manifest) => declarations
                .find_location(&target, Some((&manifest.object, manifest.origin)))
                .or(Some(manifest.origin.clone())),
            None => declarations.find_location(&target, None),
        };
        let location_text =
            location.as_ref().map(|location| format!(" in {}:{}", location.file, location.line)).unwrap_or_default();
        let other_targets = format_other_successors(&target, results);
        let advice = format!("{label}, add to the annotations of {target}{location_text}{other_targets}{next_step}");
        let (file, line) = location.map(|location| (location.file.to_string(), location.line)).unzip();
        let consent = ManifestConsent { annotation, target: target.to_string(), file, line, advice };
        for &index in resolved_objects.iter().filter_map(|object| denial_indices.get(object)).flatten() {
            attach_consent(&consent, &mut results.findings[index], base.is_some());
        }
    }
}

/// Moves each of `annotations` that targets a replaced StatefulSet to the manifest of its first successor, because the
/// change removes its own. That occurs only if no owner has a manifest for the consent.
fn move_to_successors(
    annotations: Vec<ManifestAnnotation>,
    context: &CheckContext<'_>,
    effects: &WriteEffects,
    results: &CheckResults,
) -> Vec<ManifestAnnotation> {
    let mut unmoved = Vec::new();
    let mut moved_by_successor: BTreeMap<&ObjectName, Vec<ManifestAnnotation>> = BTreeMap::new();
    for annotation in annotations {
        match results.successors.get(&annotation.target).and_then(|successors| successors.first()) {
            Some(successor) if !annotation.must_deploy_first => {
                moved_by_successor.entry(successor).or_default().push(annotation);
            }
            _ => unmoved.push(annotation),
        }
    }
    for (successor, moved) in moved_by_successor {
        let manifest = effects.find_manifest(successor, context.manifests);
        let existing_value =
            manifest.and_then(|manifest| manifest.object.annotations.get(ANNOTATION).map(String::from));
        let mut values = Vec::from_iter(existing_value);
        let label = match &moved[..] {
            [only] => only.label.clone(),
            _ => format!("To replace {} StatefulSets and abandon their PVCs", moved.len()),
        };
        let mut resolved_objects = BTreeSet::new();
        for annotation in moved {
            let quoted_value = annotation.line.split_once(": ").unwrap_or_default().1;
            values.extend(serde_json::from_str::<String>(quoted_value));
            resolved_objects.extend(annotation.resolved_objects);
        }
        let mut entries: Vec<String> = Vec::new();
        for (from, to) in values.iter().flat_map(|value| parse_transitions(value).flatten()) {
            let entry = format!("{from} -> {to}");
            if !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        let line = format!("{ANNOTATION}: {}", Value::from(entries.join(", ")));
        unmoved.push(ManifestAnnotation {
            target: successor.clone(),
            line,
            label,
            resolved_objects,
            must_deploy_first: false,
        });
    }
    unmoved
}

/// Returns the clause that names the other new StatefulSets that need the same consent as `target`. It may be empty.
fn format_other_successors(target: &ObjectName, results: &CheckResults) -> String {
    let mut others = BTreeSet::new();
    for successors in results.successors.values().filter(|successors| successors.first() == Some(target)) {
        others.extend(successors.iter().skip(1).map(ObjectName::to_string));
    }
    if others.is_empty() { String::new() } else { format!(", and of {}", format_name_list(others.iter(), 10)) }
}

/// Replaces the finding's manifest annotation with `consent`, and lists the hand-over commands after it as alternatives.
/// With `has_base` there is no cluster, and so no release Secret to annotate.
fn attach_consent(consent: &ManifestConsent, finding: &mut Finding, has_base: bool) {
    finding.edit_explanation(|explanation| {
        let remediations = &mut explanation.remediations;
        remediations.retain(|remediation| remediation.kind != RemediationKind::ManifestAnnotation);
        if has_base {
            remediations.retain(|remediation| {
                !remediation.targets.iter().any(|target| target.name.starts_with(RELEASE_SECRET_PREFIX))
            });
        }
        let is_hand_over = |remediation: &Remediation| remediation.kind == RemediationKind::HandOver;
        for remediation in remediations.iter_mut().filter(|remediation| is_hand_over(remediation)) {
            remediation.advice = "Or, in the cluster".into();
        }
        let index = remediations.iter().position(is_hand_over).unwrap_or(remediations.len());
        let line = Some(consent.annotation.clone());
        remediations.insert(index, Remediation::from_parts(RemediationKind::Suggestion, &consent.advice, line));
    });
    finding.consent = Some(consent.clone());
}

#[cfg(test)]
mod tests {
    use ownership_guard::rules::Rule;

    use super::*;

    /// Returns the kinds of a finding's remediations after `attach_consent`. No advice has any text to match.
    fn list_kinds_after_consent(has_base: bool) -> Vec<RemediationKind> {
        let kinds = [RemediationKind::KeepData, RemediationKind::HandOver, RemediationKind::ManifestAnnotation];
        let mut remediations = kinds.map(|kind| Remediation::from_parts(kind, "", None));
        remediations[1].targets.push(ObjectName::new("v1", "Secret", "shop", "sh.helm.release.v1.web.v1"));
        let mut finding = Finding::from_name(Rule::DataLoss, Action::Deny, ObjectName::default(), String::new());
        finding.edit_explanation(|explanation| explanation.remediations = remediations.into());
        let consent = ManifestConsent {
            annotation: "a: b".into(),
            target: String::new(),
            file: None,
            line: None,
            advice: String::new(),
        };
        attach_consent(&consent, &mut finding, has_base);
        finding.remediations().iter().map(|remediation| remediation.kind).collect()
    }

    #[test]
    fn consent_replaces_manifest_annotation_and_precedes_hand_over() {
        let expected = [RemediationKind::KeepData, RemediationKind::Suggestion, RemediationKind::HandOver];
        assert_eq!(list_kinds_after_consent(false), expected);
    }

    #[test]
    fn hand_over_on_release_secret_is_omitted_with_base() {
        assert_eq!(list_kinds_after_consent(true), [RemediationKind::KeepData, RemediationKind::Suggestion]);
    }
}
