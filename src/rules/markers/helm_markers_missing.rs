//! Fires when a Helm operator writes an object without Helm's annotations.
//!
//! Needs lookups: no.
//!
//! When such an operator restores a deleted object, it uses its stored manifest, which never had Helm's annotations.
//! Its own next install or upgrade then rejects the object. Hooks are not checked. An update of an object that already
//! lacked the annotations only warns, even if the rule is set to `deny`.
//!
//! Example: alloy-serviceaccount-without-annotations
//!
//! **Remediation.** Set `repairHelmMarkers: true`. The policy then adds the missing ownership metadata to the write,
//! and changes nothing else. For objects that are already stored, `kubectl ownership scan` prints the commands.

use super::HELM_OWNERSHIP_ERROR;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command::{self, build_kubectl, quote_argument};
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::MarkerKey;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::impact::Impact;
use crate::model::helm::{self, MANAGED_BY_LABEL, NAME_ANNOTATION, NAMESPACE_ANNOTATION, ReleaseId};
use crate::ownership::claims::{CHART_LABEL, HelmOperator};
pub(crate) use crate::rules::list_none as list_reads;
use crate::settings::Settings;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let new = change.new?;
    let release = HelmOperator::from_unannotated_object(new, change.settings)?.release;
    let missing_annotations = helm::list_missing_annotations(new);
    let facts =
        MissingAnnotations { release, is_label_missing: !new.labels.has_value(MANAGED_BY_LABEL), missing_annotations };
    let was_missing_before = change.old.is_some_and(|old| !helm::has_release_annotations(old));
    Some(Violation {
        downgrade_reason: was_missing_before.then_some("the object already lacked Helm's annotations"),
        ..Violation::new(facts)
    })
}

struct MissingAnnotations {
    release: Option<ReleaseId>,
    is_label_missing: bool,
    missing_annotations: Vec<&'static str>,
}

impl Facts for MissingAnnotations {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let MissingAnnotations { release, is_label_missing, missing_annotations } = self;
        let object = diagnostic.object();
        let owner = release.as_ref().map_or("a Helm operator's release".into(), ReleaseId::to_display_name);
        let explanation = Explanation::new(
            format!("{object} lacks Helm's annotations"),
            format!(
                "{object} belongs to {owner} and lacks {}, so {HELM_OWNERSHIP_ERROR}.",
                missing_annotations.join(" and ")
            ),
        )
        .with_hint("To fix it, add meta.helm.sh/release-name and release-namespace, or enable repairHelmMarkers");
        let format_annotate_command = |release: &ReleaseId| {
            let get_value =
                |key: &str| quote_argument(if key == NAME_ANNOTATION { &release.name } else { &release.namespace });
            let pairs: Vec<String> =
                missing_annotations.iter().map(|key| format!("{key}={}", get_value(key))).collect();
            format!("{} --overwrite {}", build_kubectl("annotate", &[object]), pairs.join(" "))
        };
        match release {
            Some(release) if diagnostic.is_object_persisted() => {
                let command = if *is_label_missing {
                    command::build_helm_ownership_patch(object, release)
                } else {
                    format_annotate_command(release)
                };
                explanation.with_repair("To add the annotations", Some(command))
            }
            _ => explanation.with_advice(
                "To keep it in the release, write it with both annotations, or enable the setting repairHelmMarkers",
            ),
        }
    }
}

pub fn list_writes<'s>(_: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let lacks_annotation =
        [NAME_ANNOTATION, NAMESPACE_ANNOTATION].map(|key| MatchPredicate::LacksMarker(MarkerKey::Annotation(key)));
    let predicates =
        [MatchPredicate::HasMarker(MarkerKey::Label(CHART_LABEL)), MatchPredicate::AnyOf(lacks_annotation.into())];
    vec![WriteSelector::new(Operation::Create, predicates.clone()), WriteSelector::new(Operation::Update, predicates)]
}
