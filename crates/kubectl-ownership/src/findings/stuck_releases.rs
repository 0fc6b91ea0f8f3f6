//! The rule `release-stuck`: a Helm release whose last operation did not complete.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ownership_guard::command::build_delete_release_secrets;
use ownership_guard::helm::Release;
use ownership_guard::limits::HELM_OPERATION_TIMEOUT_SECONDS;
use ownership_guard::text::{quote_shell_argument, sanitize_text};
use ownership_guard::{Action, ObjectName, OwnerResolver, PluginRule};

use super::Finding;
use super::blocked_owners::build_events_command;
use super::stored_denial::StoredDenial;

/// Helm's default timeout. A more recent uninstall may still be running.
const HELM_TIMEOUT: Duration = Duration::from_secs(300);

/// Returns a finding if the newest revision of `release` is a stale uninstall, a stale pending operation, or has failed
/// because of a denial.
pub fn check_release(release: &Release, resolver: &OwnerResolver<'_>) -> Option<Finding> {
    let labels = &release.latest.metadata;
    match &*labels.status {
        "uninstalling" => {
            if labels.written_at.is_some_and(|time| is_within(time, HELM_TIMEOUT)) {
                return None;
            }
            Some(report_incomplete_uninstall(release, resolver))
        }
        "pending-install" | "pending-upgrade" | "pending-rollback" => {
            if is_within(labels.written_at?, Duration::from_secs(HELM_OPERATION_TIMEOUT_SECONDS as u64)) {
                return None;
            }
            let state =
                format!("has been {} for over an hour, which blocks every other Helm operation on it", labels.status);
            Some(add_recovery_command(build_finding(release, &state), release))
        }
        "failed" => report_denied_operation(release),
        _ => None,
    }
}

/// Returns whether the Unix time `time` is less than `max_age` ago.
fn is_within(time: i64, max_age: Duration) -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    now.saturating_sub(Duration::from_secs(time.unsigned_abs())) < max_age
}

/// Returns a finding on the newest release Secret. `state` is the predicate of its message.
fn build_finding(release: &Release, state: &str) -> Finding {
    let message = format!("{} {state}.", release.id.to_display_name());
    let secret = release.get_secret_name(release.latest.metadata.revision);
    let finding = Finding::from_name(PluginRule::ReleaseStuck, Action::Warn, secret, message);
    Finding { owners: vec![sanitize_text(&release.id.to_owner_id())], ..finding }
}

fn build_helm_command(verb: &str, release: &Release) -> String {
    format!(
        "helm {verb} -n {} -- {}",
        quote_shell_argument(&sanitize_text(&release.storage_namespace)),
        quote_shell_argument(&sanitize_text(&release.id.name))
    )
}

/// Returns the finding for an incomplete uninstall, for which Helm stores no reason.
fn report_incomplete_uninstall(release: &Release, resolver: &OwnerResolver<'_>) -> Finding {
    let finding = match find_managing_resource(release, resolver) {
        // `helm uninstall` would not reproduce a controller's denial: it is a delete that a user requests, which is
        // allowed unless the data is long-lived.
        Some(resource) => build_finding(release, &format!("was not fully uninstalled by {resource}"))
            .with_suggestion("To see the cause", build_events_command(&resource)),
        None => build_finding(release, "was not fully uninstalled, which happens when a delete is denied")
            .with_suggestion("To retry the uninstall and see the denial", build_helm_command("uninstall", release)),
    };
    finding.with_suggestion(
        "To remove the release and keep its remaining objects",
        build_delete_release_secrets(&release.storage_namespace, &release.id.name),
    )
}

/// Returns the resource, such as a HelmRelease, through which a controller manages `release`.
fn find_managing_resource(release: &Release, resolver: &OwnerResolver<'_>) -> Option<ObjectName> {
    let claim = resolver.find_active_driver(&release.storage_namespace, &release.id.name)?;
    let resource = claim.definition.resource?;
    let (namespace, name) = claim.split_identity()?;
    Some(ObjectName::new(resource.api_version, resource.kind, namespace, name))
}

/// Returns a finding if the description of the newest revision quotes a denial by the policy.
fn report_denied_operation(release: &Release) -> Option<Finding> {
    let denial = StoredDenial::parse(release.latest.details.description.as_ref()?)?;
    let state = format!("failed at revision {}, denied by [{}]", release.latest.metadata.revision, denial.rule.id());
    let finding = build_finding(release, &state).with_suggestion(
        "To see the denial and its remediation before you retry",
        build_helm_command("status", release),
    );
    Some(add_recovery_command(finding, release))
}

/// Appends the rollback to the deployed revision or, if there is none, the deletion of the release Secrets.
fn add_recovery_command(finding: Finding, release: &Release) -> Finding {
    match &release.deployed {
        Some(deployed) => {
            let command = format!("{} {}", build_helm_command("rollback", release), deployed.metadata.revision);
            finding.with_suggestion("To roll back to the deployed revision", command)
        }
        // An uninstall would delete every object that the failed revision lists.
        None => finding.with_suggestion(
            "To remove the release and keep its objects",
            build_delete_release_secrets(&release.storage_namespace, &release.id.name),
        ),
    }
}
