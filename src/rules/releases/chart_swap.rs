//! The part of `release-move` that reads a release Secret: an upgrade that replaces an installed release's chart.

use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::transition::{ANNOTATION, Transition, format_id};
use crate::expr::ObjectView;
use crate::model::helm::{HelmAction, ManifestEntry};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::hand_over::is_allowed;
use crate::ownership::helm_operation::HelmOperation;
use crate::ownership::placement::find_release_kind;
use crate::util::text::{format_count, sanitize_text};

/// Reports an upgrade to a chart with another name that deletes more than half of the release's objects.
pub(super) fn check<'a>(change: &ObjectChange<'a>) -> Option<Violation<'a>> {
    let operation = change.get_started_operation()?;
    if operation.activity != HelmAction::Upgrade {
        return None;
    }
    let previous_revision = operation.base_revision()?;
    if !previous_revision.metadata.is_deployed() {
        return None;
    }
    let old_chart = previous_revision.get_chart_name()?;
    let new_chart = operation.revision.get_chart_name()?;
    if old_chart == new_chart {
        return None;
    }
    // A chart that was renamed or forked retains most of its objects.
    let deleted_count = operation.list_removed_entries(change.resolver).len();
    let total_count = previous_revision.list_entries().len();
    if deleted_count * 2 <= total_count {
        return None;
    }

    let transition = Transition::new(&format_id("chart", old_chart), &format_id("chart", new_chart));
    let previous_secret = previous_revision.metadata.get_secret_name(previous_revision.metadata.revision);
    if is_chart_change_allowed(change, operation, &transition, &previous_secret) {
        return None;
    }
    let facts = ChartSwap {
        release: sanitize_text(&operation.release.to_string()),
        old_chart: sanitize_text(old_chart),
        new_chart: sanitize_text(new_chart),
        deleted_count,
        total_count,
    };
    Some(Violation { transition: Some(transition), annotation_target: Some(previous_secret), ..Violation::new(facts) })
}

/// Returns whether a hand-over annotation allows `transition`, in the new manifest, on the release Secret
/// `previous_secret`, or on a resource that drives the release. Such a resource may also request an in-place upgrade.
fn is_chart_change_allowed(
    change: &ObjectChange<'_>,
    operation: &HelmOperation,
    transition: &Transition,
    previous_secret: &ObjectName,
) -> bool {
    let settings = change.settings;
    let has_hand_over = |object: &ObjectSnapshot| is_allowed(transition, &object.to_object(), settings);
    let manifest_has_hand_over = |listed: &ManifestEntry| {
        listed.get_annotation(ANNOTATION).is_some()
            && has_hand_over(&ObjectSnapshot::from_manifest_entry(listed, &operation.release))
    };
    if operation.revision.list_entries().iter().any(manifest_has_hand_over) {
        return true;
    }
    if let Some(secret) = change.lookups.get_object("v1", previous_secret, &[]).into_option()
        && has_hand_over(&secret)
    {
        return true;
    }
    let upgrades_in_place = |driver: &ObjectSnapshot| {
        let driver = driver.to_object();
        let chart_part = find_release_kind(&driver, settings).and_then(|definition| definition.find_part("chart"));
        ObjectView::new(&driver).satisfies(chart_part.and_then(|part| part.unless))
    };
    let drivers = change.resolver.resources.list_active_drivers(&previous_secret.namespace, &operation.release.name);
    drivers.iter().any(|(_, driver)| has_hand_over(driver) || upgrades_in_place(driver))
}

/// An upgrade that replaces the chart of a release.
struct ChartSwap {
    release: String,
    old_chart: String,
    new_chart: String,
    /// The number of objects that the upgrade deletes.
    deleted_count: usize,
    /// The number of objects in the previous revision.
    total_count: usize,
}

impl Facts for ChartSwap {
    fn explain(&self, _: &Diagnostic) -> Explanation {
        let ChartSwap { release, old_chart, new_chart, deleted_count, total_count } = self;
        let summary = format!(
            "Helm release {release} uses chart {old_chart}, and this upgrade replaces it with chart {new_chart}"
        );
        let detail = format!(
            "{summary}. It would delete {deleted_count} of the release's {}.",
            format_count(*total_count, "object")
        );
        Explanation::new(summary, detail).with_advice("To keep these objects, correct the chart or the release name")
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::from_phrase("replace the chart and delete those objects")
    }
}
