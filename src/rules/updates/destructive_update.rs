//! Fires when an update destroys something that reverting the update does not restore.
//!
//! Needs lookups: for Helm's release Secret, a snapshot and an autoscaler.
//!
//! Any age counts. Helm is denied at its release Secret, before it has changed anything.
//!
//! | object | update |
//! |---|---|
//! | a LoadBalancer Service whose address is not reserved | its type or class changes, or an annotation that makes AWS, GKE or Azure replace the load balancer |
//! | an Ingress with a load balancer of its own, on AWS or GKE | its class changes, or the ALB's `scheme` or `group.name` |
//! | a Released PersistentVolume; a VolumeSnapshotContent whose VolumeSnapshot is deleted | `Retain` becomes `Delete` |
//! | a StatefulSet with a bound PVC | a Helm run, or a change in `check`, deletes it and creates another that starts on empty PVCs |
//! | a Secret | a PEM value becomes empty, or something that is not PEM |
//! | a Secret | a value is replaced or removed whose key matches `*encryption*key*`, `*master*key*` or `*fernet*` |
//! | a Secret that a workload with a bound PVC reads | a Helm upgrade changes a `*password*` key to a value that is in none of the release's values |
//! | `kube-system/aws-auth` | a role loses its mapping to `system:nodes` |
//! | a default ClusterRole | a service account removes a permission, or sets or narrows the aggregation rule |
//! | a workload with a HorizontalPodAutoscaler | a deploy tool sets `replicas` below `minReplicas`, but not to 0. This only warns |
//!
//! An operator's update of a Secret, a volume, a snapshot or `aws-auth` is allowed. So is a changed password outside a
//! Helm upgrade, which looks like a rotation. No message has a Secret's value. Apart from the StatefulSet, each row
//! consists of built-in entries of [`frozenFields`](settings.md#frozenfields), which you can disable or extend.
//!
//! Example: upgrade-regenerates-database-password-record
//!
//! **Remediation.** Keep the old value, or [consent](#consent) to the change. To keep a generated password, pass it to
//! the chart as a value.

use super::field_changes::{FieldChange, find_field_changes};
use super::field_tests::TEST_READS;
use super::match_conditions::list_field_updates;
use super::replacement::EmptyReplacement;
use crate::changeset::object_change::ObjectChange;
use crate::definitions::FrozenFields;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::{Explanation, RemediationKind};
use crate::domain::ChangeSource;
use crate::domain::requirements::{KindRead, WriteSelector};
use crate::impact::{self, Impact};
use crate::model::helm;
use crate::ownership::claims::find_tool_claim;
use crate::rules::deletes::suggested_consent::suggest_change_consent;
use crate::settings::Settings;
use crate::util::text::{format_name_list, sanitize_text};

fn is_destructive(definition: &FrozenFields<'_>) -> bool {
    definition.destroys.is_some()
}

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let mut violation = if change.source == ChangeSource::Replacement {
        Violation::new(EmptyReplacement::from_change(change)?)
    } else {
        build_violation(change, find_field_changes(change, is_destructive))?
    };
    if impact.has_change_consent() {
        return None;
    }
    if violation.downgrade_reason.is_none() {
        violation.suggested_consent = Some(suggest_change_consent(impact));
    }
    Some(violation)
}

/// Returns one violation for all `fields`, or `None` if there are none.
fn build_violation<'a>(change: &ObjectChange<'_>, mut fields: Vec<FieldChange<'_>>) -> Option<Violation<'a>> {
    if fields.iter().any(|field| !field.definition.warn_only) {
        fields.retain(|field| !field.definition.warn_only);
    }
    let first = fields.first()?;
    let is_secret = change.object.has_kind("Secret");
    let is_from_chart = find_tool_claim(change.old_claims(), helm::TOOL).is_some();
    let mut paths: Vec<String> = Vec::new();
    for field in &fields {
        if !paths.contains(&field.path) {
            paths.push(field.path.clone());
        }
    }
    let facts = DestructiveFields {
        action: change.get_pending_operation().map_or("update", |operation| operation.activity.as_str()),
        owner: change.old_claims().first().map(OwnerName::from),
        paths,
        destroyed: sanitize_text(first.definition.destroys?),
        reason: first.definition.reason.map(sanitize_text),
        secret_key: if is_secret { first.key.clone() } else { None },
        is_from_chart,
    };
    let downgrade_reason = if first.definition.warn_only {
        Some("the entry has warnOnly")
    } else if is_secret && is_from_chart && change.is_rendered_offline {
        Some("the chart may keep the value with lookup, which finds nothing without a cluster")
    } else {
        None
    };
    Some(Violation { downgrade_reason, ..Violation::new(facts) })
}

struct DestructiveFields {
    /// What the request is, such as "update" or "upgrade".
    action: &'static str,
    owner: Option<OwnerName>,
    paths: Vec<String>,
    /// What the change of the first path destroys.
    destroyed: String,
    reason: Option<String>,
    /// The key of the first path, if the object is a Secret.
    secret_key: Option<String>,
    is_from_chart: bool,
}

impl Facts for DestructiveFields {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const REVERT: &str = "To prevent the loss, keep the old value of that field";
        let DestructiveFields { action, destroyed, .. } = self;
        let object = diagnostic.object();
        let paths = format_name_list(self.paths.iter(), 3);
        let owner = self.owner.as_ref().map(|owner| format!(" of {owner}")).unwrap_or_default();
        let summary = format!("This {action} changes {paths} in {object}{owner}, which destroys {destroyed}");
        let mut detail = format!("{summary}.");
        if let Some(reason) = &self.reason {
            detail += &format!(" {}.", reason.trim_end_matches('.'));
        }
        let explanation = Explanation::new(summary, detail).with_hint(REVERT);
        let Some(key) = &self.secret_key else { return explanation.with_advice(REVERT) };
        let advice = if self.is_from_chart {
            "To keep the old value, pass it to the chart, as in --set-string NAME=\"$OLD_VALUE\" or in a HelmRelease's valuesFrom"
        } else {
            "To keep the old value, restore it in the Secret's source"
        };
        explanation.with_command(
            RemediationKind::KeepData,
            &format!("{advice}. To read it without printing it"),
            Some(command::build_read_secret_value(object, key)),
        )
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    [list_field_updates(settings, is_destructive), vec![WriteSelector::for_pending_release_secrets()]].concat()
}

pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    [impact::list_reads(settings), TEST_READS.into()].concat()
}
