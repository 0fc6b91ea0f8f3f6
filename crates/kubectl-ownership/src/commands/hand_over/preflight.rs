//! Preflight checks for problems that would make the new owner's first deployment fail or cause damage.

use anyhow::Result;
use ownership_guard::rules::Rule;
use ownership_guard::text::{format_count, sanitize_text};
use ownership_guard::{Action, Object, ObjectName, ObjectSnapshot, PluginRule};

use super::transfer::Transfer;
use crate::commands::check::{self, Manifests, immutable_fields};
use crate::findings::{Finding, PolicyContext};
use crate::input::{self, FileLocation};
use crate::output::Report;
use crate::source::{LiveCluster, get_api_version};

const UNPROCESSABLE_ENTITY: u16 = 422;

/// Returns the manifest that the new owner will apply to the object `stored`, with its location.
pub fn find_manifest<'m>(
    manifests: &'m Manifests,
    stored: &ObjectName,
    transfer: &Transfer<'_>,
) -> Option<(Object<'m>, &'m FileLocation)> {
    let found = manifests.iter_by_name(&stored.kind, &stored.name).find(|manifest| {
        let namespace =
            if manifest.object.namespace.is_empty() { &transfer.namespace } else { &*manifest.object.namespace };
        manifest.object.group == stored.group
            && (stored.namespace.is_empty() || stored.namespace == namespace)
            && (transfer.to.release_id.is_none() || manifest.is_part_of_release())
    })?;
    Some((found.object, found.origin))
}

/// Checks the `pending` objects, which the new owner has not adopted yet. A problem that blocks the hand-over becomes a
/// finding in `report`, and any other problem becomes a note.
pub fn run_checks<P>(
    transfer: &Transfer<'_>,
    pending: &[&ObjectSnapshot],
    manifests: Option<&Manifests>,
    policy: &PolicyContext<'_>,
    report: &mut Report<P>,
) -> Result<()> {
    let Some(manifests) = manifests else {
        report.findings.extend(pending.iter().filter_map(|stored| check_release_selector(transfer, stored)));
        report
            .notes
            .push("names and immutable fields were not compared; pass the new owner's manifests with -f".into());
        return Ok(());
    };
    let mut unverified_count = 0;
    for stored in pending {
        let Some((manifest, origin)) = find_manifest(manifests, stored.name(), transfer) else { continue };
        let mut incoming = input::parse_value(manifest.json.as_bytes())?;
        check::normalize_manifest(&mut incoming, stored.name(), None);
        let current = input::parse_value(stored.to_object().json.as_bytes())?;
        let mut reason = immutable_fields::describe_change(stored.name(), &current, &incoming);
        if reason.is_none()
            && let Some(live) = LiveCluster::from_source(transfer.source)
        {
            let response = live.dry_run_apply(&get_api_version(&manifest), stored.name(), &incoming)?;
            if response.status == UNPROCESSABLE_ENTITY {
                // The API server's message quotes the values, which must not be printed for a Secret.
                let is_secret = stored.name().kind == "Secret";
                let detail = if is_secret { "it is invalid".into() } else { sanitize_text(&response.message) };
                reason = Some(format!("would be rejected: {detail}"));
            } else if !response.is_success() {
                unverified_count += 1;
            }
        }
        if let Some(reason) = reason {
            let finding = build_fixed_field_finding(transfer, stored, &reason);
            report.findings.push(Finding { origin: Some(origin.clone()), ..finding });
        }
    }
    if unverified_count > 0 {
        report.notes.push(format!(
            "for {} the API server rejected the dry run, so only well-known immutable fields were compared",
            format_count(unverified_count, "object")
        ));
    }

    let release = transfer.to.release_id.as_ref();
    let plan = check::CheckOptions {
        namespace: &transfer.namespace,
        release,
        take_ownership: true,
        ..check::CheckOptions::default()
    };
    let check_report = check::check_manifests(transfer.source, policy, manifests, &plan)?;
    let is_caused_by_hand_over = |finding: &Finding| {
        let ownership_rules = [Rule::Takeover, Rule::GitopsMove, Rule::HelmMarkersRemoved, Rule::HelmDisowned];
        (finding.rule.is_one_of(&ownership_rules) || finding.rule == PluginRule::FixedField)
            && pending.iter().any(|stored| stored.name() == finding.object())
    };
    for finding in check_report.findings.into_iter().filter(|finding| !is_caused_by_hand_over(finding)) {
        match finding.action {
            Action::Deny => report.findings.push(finding),
            _ => report.notes.push(format!("[{}] {}", finding.rule, finding.message())),
        }
    }
    Ok(())
}

/// Returns a finding if the immutable selector of the workload `stored` contains the old release's name, as it does in
/// most charts.
fn check_release_selector(transfer: &Transfer<'_>, stored: &ObjectSnapshot) -> Option<Finding> {
    let old = transfer.from.release_id.as_ref()?;
    let new = transfer.to.release_id.as_ref()?;
    if stored.name().group != "apps" || old.name == new.name {
        return None;
    }
    let labels = stored.to_object().json.get_at(&["spec", "selector", "matchLabels"])?;
    let is_release_label = |key: &str| ["app.kubernetes.io/instance", "release"].contains(&key);
    let (key, _) = labels
        .entries()
        .find(|(key, value)| is_release_label(key) && value.as_str().is_some_and(|name| name == old.name))?;
    let reason = format!(
        "selects on {}={}, the old release's name, and a selector cannot change",
        sanitize_text(&key),
        sanitize_text(&old.name)
    );
    Some(
        build_fixed_field_finding(transfer, stored, &reason)
            .with_advice("If the new release keeps that selector, pass its manifests with -f"),
    )
}

/// Returns a denying `fixed-field` finding on `stored`, attributed to the old owner.
fn build_fixed_field_finding(transfer: &Transfer<'_>, stored: &ObjectSnapshot, reason: &str) -> Finding {
    Finding {
        owners: vec![sanitize_text(&transfer.from.claim().id)],
        ..immutable_fields::build_finding(stored.name(), Action::Deny, reason)
    }
}
