//! Fires when an installed release gets another namespace, name, storage, chart or cluster.
//!
//! Needs lookups: for Helm's release Secret.
//!
//! A controller cannot move a release. It installs a new one, and either uninstalls the old one with its volumes or
//! abandons it. The rule compares the values that take effect, defaults included. So stating a default explicitly is
//! allowed, and a change that only alters a default is detected. A correction before anything is installed is allowed,
//! and so is a change back to what the resource's status says is installed.
//!
//! A HelmRelease's chart is compared where the resource shows its name: in a HelmRepository, or at the end of an OCI URL in
//! `spec.chart`. A path in Git or a `chartRef` does not show it. If the name changes there, Flux starts an uninstall, and
//! [`data-loss`](#data-loss) denies that if it would delete data.
//!
//! It also denies `helm upgrade` with another chart, if that would keep less than half of the release's objects.
//!
//! | controller | kinds | compared |
//! |---|---|---|
//! | Flux | HelmRelease | namespace, name, storage, chart, cluster |
//! | Flux | Kustomization | namespace, cluster |
//! | legacy Helm operator | HelmRelease | namespace, name |
//! | Argo CD | Application | namespace, name, cluster |
//! | k3s | HelmChart | namespace |
//! | Crossplane | Release | namespace, name, cluster |
//! | Fleet | GitRepo; HelmOp, Bundle | namespace; also name |
//! | Cluster API | HelmChartProxy | namespace, name, chart |
//! | Sveltos | ClusterProfile, Profile | namespace and name of each chart |
//! | Orkestra | ApplicationGroup | namespace and name of each application |
//!
//! Example: flux-default-namespace-written-out-renames
//!
//! **Remediation.** Pin the old value, here with `releaseName: web`, or
//! [move it on purpose](recipes.md#move-a-release-on-purpose).

use super::release_pairs::{ReleasePair, pair_releases};
use super::{chart_swap, match_field_updates};
use crate::changeset::object_change::ObjectChange;
use crate::definitions::{ReleaseEntries, ReleaseKind, ReleasePart};
use crate::diagnostics::diagnostic::{Diagnostic, Facts, SuggestedConsent, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::WriteSelector;
use crate::domain::transition::{Transition, encode_id_part, format_id};
use crate::expr::{ObjectView, Scope, evaluate_condition, read_unique_text, render_template};
use crate::impact::Impact;
pub(crate) use crate::impact::list_reads;
use crate::ownership::argocd_clusters::RegisteredClusters;
use crate::ownership::placement::{evaluate_part, find_release_kind, is_skipped};
use crate::rules::deletes::suggested_consent::suggest_consent;
use crate::settings::Settings;
use crate::util::json::Json;
use crate::util::text::{format_name_list, sanitize_text};

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    let Some(mut violations) = find_moves(change) else { return Vec::from_iter(chart_swap::check(change)) };
    for violation in &mut violations {
        // A release that moves to another cluster is abandoned in the old one, with its data.
        if let Some(transition) = &violation.transition
            && !transition.from.starts_with("cluster:")
            && !change.allows_transition(transition)
        {
            violation.suggested_consent = suggest_uninstall_consent(impact);
            break;
        }
    }
    violations
}

/// Returns the moves in `change`, or `None` unless it updates a release resource that is installed.
fn find_moves<'a>(change: &ObjectChange<'a>) -> Option<Vec<Violation<'a>>> {
    let (old, new) = change.as_update()?;
    let definition = find_release_kind(old, change.settings)?;
    let old_view = ObjectView::new(old);
    let new_view = ObjectView::new(new);
    if !is_installed(definition, &old_view)
        || definition.unless.is_some_and(|unless| evaluate_condition(unless, new_view.scope()))
    {
        return None;
    }
    let installed_spec = definition.installed_spec.and_then(|path| read_unique_text(path, old_view.scope()));
    let installed_spec = installed_spec.as_deref().and_then(Json::parse_untrusted).filter(|spec| spec.is_object());
    let installed_view = installed_spec.map(|spec| ObjectView::with_spec(old, spec));
    let resource = ReleasePair {
        entry_name: None,
        old: old_view.scope(),
        new: new_view.scope(),
        installed: installed_view.as_ref().map(ObjectView::scope),
    };

    let (parts_with_entries, other_parts): (Vec<ReleasePart<'_>>, Vec<ReleasePart<'_>>) =
        definition.parts.iter().partition(|part| part.entries.is_some());
    let mut violations = compare_parts(change, definition, &resource, definition.entries.as_ref(), &other_parts);
    for part in parts_with_entries {
        let mut moves = compare_parts(change, definition, &resource, part.entries.as_ref(), &[part]);
        moves.retain(|found| violations.iter().all(|earlier| earlier.transition != found.transition));
        violations.extend(moves);
    }
    Some(violations)
}

/// Returns whether the release may be installed. Only a status can show that it is not.
fn is_installed(definition: &ReleaseKind<'_>, old: &ObjectView<'_>) -> bool {
    old.object.json.get("status").is_none_or(Json::is_empty)
        || definition.installed.is_none_or(|installed| evaluate_condition(installed, old.scope()))
}

/// Returns the moves of `parts` in each release that `entries` selects in `resource`.
fn compare_parts<'a>(
    change: &ObjectChange<'_>,
    definition: &ReleaseKind<'_>,
    resource: &ReleasePair<'_, '_>,
    entries: Option<&ReleaseEntries<'_>>,
    parts: &[ReleasePart<'_>],
) -> Vec<Violation<'a>> {
    let Some(pairs) = pair_releases(resource, entries, parts) else {
        change.lookups.audit.note_limit("the resource lists too many releases");
        return Vec::new();
    };
    let mut violations: Vec<Violation<'a>> = Vec::new();
    for pair in pairs.iter().filter(|pair| !is_skipped(entries, pair.old) && !is_skipped(entries, pair.new)) {
        for part in parts {
            violations.extend(compare_part(change, definition, part, pair));
        }
    }
    violations
}

fn compare_part<'a>(
    change: &ObjectChange<'_>,
    definition: &ReleaseKind<'_>,
    part: &ReleasePart<'_>,
    pair: &ReleasePair<'_, '_>,
) -> Option<Violation<'a>> {
    let from = evaluate_part(part, pair.old)?;
    let to = evaluate_part(part, pair.new)?;
    if !from.differs_from(&to) || part.unless.is_some_and(|unless| evaluate_condition(unless, pair.new)) {
        return None;
    }
    if find_installed_value(part, pair).as_ref() == Some(&to.value) {
        return None;
    }
    let compared = Scope { compared: Some((&from.value, &to.value)), ..pair.old };
    if part.only_if.is_some_and(|only_if| !evaluate_condition(only_if, compared)) {
        return None;
    }
    let mut warning_reason: Option<&'static str> = None;
    if part.resolve.is_some()
        && let Some(clusters) = RegisteredClusters::from_cluster_secrets(change.lookups).into_option()
        && !clusters.is_empty()
    {
        match (clusters.get_server_url(&from.value), clusters.get_server_url(&to.value)) {
            (Some(old_address), Some(new_address)) if old_address == new_address => return None,
            (None, _) => warning_reason = Some("the old cluster is no longer registered"),
            _ => {}
        }
    }
    let facts = ReleaseMove {
        entry_name: pair.entry_name.clone(),
        part: part.part.to_owned(),
        from: encode_id_part(&from.value),
        to: encode_id_part(&to.value),
        harm: part.harm.unwrap_or(definition.harm).to_owned(),
    };
    let violation =
        Violation::new(facts).with_transition(&format_id(part.part, &from.value), &format_id(part.part, &to.value));
    Some(Violation { downgrade_reason: warning_reason, ..violation })
}

/// Returns the value of `part` with which the release is installed, if the resource records it.
fn find_installed_value(part: &ReleasePart<'_>, pair: &ReleasePair<'_, '_>) -> Option<String> {
    if let Some(value) = part.record.and_then(|template| render_template(template, pair.old)) {
        return Some(value);
    }
    Some(evaluate_part(part, pair.installed?)?.value)
}

/// Returns the consent to the losses of the old release. Without that its uninstall is denied, and Helm does not pass
/// that denial on to the resource's status.
fn suggest_uninstall_consent(impact: &Impact<'_, '_>) -> Option<SuggestedConsent> {
    let uninstall = impact.assume_delete();
    let losses = uninstall.get_losses().filter(|losses| losses.is_blocking())?;
    Some(suggest_consent(&uninstall, &losses.list_objects()))
}

struct ReleaseMove {
    entry_name: Option<String>,
    part: String,
    /// The old value, as a hand-over states it.
    from: String,
    /// The new value, as a hand-over states it.
    to: String,
    harm: String,
}

impl Facts for ReleaseMove {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let ReleaseMove { entry_name, part, from, to, harm } = self;
        let object = diagnostic.object();
        let release = match entry_name {
            Some(name) => format!("its release {}", sanitize_text(name)),
            None => "its release".to_owned(),
        };
        let title = if part == "storage" { "storage namespace" } else { part };
        let harm = match &diagnostic.suggested_consent {
            Some(consent) => {
                ["That would delete ", &format_name_list(consent.covered_objects.iter().map(ToString::to_string), 1)]
                    .concat()
            }
            None => sanitize_text(harm).trim_end_matches('.').to_owned(),
        };
        Explanation::new(
            format!("{object} moves from {part} {from} to {to}"),
            format!("{object} changes the {title} of {release} from {from} to {to}. {harm}."),
        )
    }

    fn is_in_git(&self) -> bool {
        true
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::new("move")
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes: Vec<WriteSelector<'s>> = Vec::new();
    for definition in settings.list_release_kinds() {
        writes.extend(match_field_updates(definition.kind, definition.list_compared_fields()));
    }
    writes.push(WriteSelector::for_pending_release_secrets());
    writes
}
