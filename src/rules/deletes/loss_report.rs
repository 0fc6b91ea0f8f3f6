//! The violation that `data-loss`, `unconfirmed-delete` and `resource-in-use` report for lost data.

use super::failed_lookup;
use super::keep_advice::KeepAdvice;
use super::suggested_consent::build_loss_violation;
use crate::changeset::cause::Cause;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::{ChangeSource, Rule};
use crate::impact::{Backup, Impact, Losses, Mitigation};
use crate::model::kubernetes::format_qualified_kind;
use crate::model::name::ObjectName;
use crate::util::text::{format_count, sanitize_text};
use crate::util::time::{SECONDS_PER_DAY, SECONDS_PER_HOUR};

/// Returns the first of these that `rule` reports: a blocking loss, a lookup error, or a mitigated loss. `evidence` is
/// a sentence that says why the rule applies.
pub fn report<'a>(impact: &Impact<'_, 'a>, rule: Rule, evidence: Option<String>) -> Option<Violation<'a>> {
    let losses = impact.get_losses().filter(|losses| losses.rule == rule);
    if !losses.is_some_and(Losses::is_blocking)
        && failed_lookup::select_loss_rule(impact) == Some(rule)
        && let Some(violation) = failed_lookup::report(impact, impact.get_failed_lookup()?, losses.is_some())
    {
        return Some(violation);
    }
    let losses = losses?;
    // Every delete of an uninstall would list the snapshots. The request for the PVC itself reports its backup.
    let needs_backup = matches!(losses.primary.mitigation, None | Some(Mitigation::RecentBackup))
        && impact.change.source != ChangeSource::Uninstall;
    let facts = LossReport {
        advice: KeepAdvice::from_impact(impact, "the data"),
        destroyed: sanitize_text(impact.describe_primary_data().unwrap_or("its data")),
        size: impact.get_primary_size(),
        age_days: if rule == Rule::DataLoss { None } else { impact.get_primary_age_days() },
        backup: if needs_backup { impact.find_primary_backup() } else { None },
        evidence,
        losses: losses.clone(),
    };
    let warning_reason = losses.primary.mitigation.map(Mitigation::describe);
    Some(build_loss_violation(impact, facts, warning_reason, &losses.list_objects()))
}

struct LossReport {
    advice: KeepAdvice,
    losses: Losses,
    /// What the primary loss destroys, such as "its volume".
    destroyed: String,
    /// The size of the primary loss, such as `10Gi`.
    size: Option<String>,
    /// The age of the primary loss.
    age_days: Option<i64>,
    /// The newest backup of the primary loss.
    backup: Option<Backup>,
    evidence: Option<String>,
}

/// Returns the clause that names `backup` and its age.
fn describe_backup(backup: &Backup) -> String {
    let (unit_seconds, unit) = match backup.age_seconds {
        ..SECONDS_PER_HOUR => return format!("{} is less than an hour old", backup.snapshot),
        age if age < 2 * SECONDS_PER_DAY => (SECONDS_PER_HOUR, "hour"),
        _ => (SECONDS_PER_DAY, "day"),
    };
    let count = usize::try_from(backup.age_seconds / unit_seconds).unwrap_or_default();
    format!("{} is {} old", backup.snapshot, format_count(count, unit))
}

impl LossReport {
    /// Returns the clause that says what the request does to `object`.
    fn describe_cause(&self, object: &ObjectName) -> String {
        let KeepAdvice { initiator, owner_suffix, .. } = &self.advice;
        match &self.losses.primary.cause {
            Cause::Delete(_) => format!("{initiator} deletes {object}{owner_suffix}"),
            Cause::ScaleDown(scale_down) if scale_down.changes_start_ordinal() => {
                format!("{initiator} shifts the ordinals of {object}{owner_suffix}")
            }
            Cause::ScaleDown(scale_down) => {
                format!("{initiator} scales {object}{owner_suffix} to {}", scale_down.get_replica_count())
            }
            Cause::TerminatingOwners => {
                format!(
                    "{initiator} leaves only terminating owners, so the garbage collector deletes {object}{owner_suffix}"
                )
            }
            Cause::DestructiveField(condition) => {
                format!("{initiator} changes {object}{owner_suffix} so that {condition}")
            }
        }
    }

    /// Returns the clause that names the losses, which is empty if `object` is the only one.
    fn describe_cascade(&self, object: &ObjectName) -> String {
        let Losses { primary, others, is_truncated, .. } = &self.losses;
        if !others.is_empty() {
            let verb = if self.losses.is_blocking() { "destroys" } else { "deletes" };
            let at_least = if *is_truncated { "at least " } else { "" };
            let count = others.len() + 1;
            return format!(", which {verb} {at_least}{count} irreplaceable objects, such as {}", primary.object);
        }
        match primary.cause {
            _ if primary.object == *object => String::new(),
            Cause::Delete(_) => format!(", which also deletes {}", primary.object),
            _ => format!(", which deletes {}", primary.object),
        }
    }

    /// Returns the clause that names the data of the primary loss and its size. It is empty for a mitigated loss.
    fn describe_data(&self) -> String {
        let data = match &self.size {
            Some(size) if self.destroyed == "its volume" => format!("its {size} volume"),
            Some(size) => format!("{} ({size})", self.destroyed),
            None => self.destroyed.clone(),
        };
        match self.losses.primary.cause {
            _ if !self.losses.is_blocking() => String::new(),
            _ if !self.losses.others.is_empty() => format!(" with {data}"),
            Cause::DestructiveField(_) => format!(", which destroys {data}"),
            _ => format!(" and destroys {data}"),
        }
    }
}

impl Facts for LossReport {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let losses = &self.losses;
        let action = self.describe_cause(diagnostic.object()) + &self.describe_cascade(diagnostic.object());
        let mut qualifiers = String::new();
        if let Some(days @ 1..) = self.age_days {
            qualifiers += &format!(", {} old", format_count(usize::try_from(days).unwrap_or_default(), "day"));
        }
        match (losses.primary.mitigation, &self.backup) {
            (Some(_), Some(backup)) => qualifiers += &format!(" ({})", describe_backup(backup)),
            (Some(mitigation), None) => qualifiers += &format!(" ({})", mitigation.describe()),
            (None, _) => {}
        }
        let summary = format!("{action}{qualifiers}");
        let mut detail = format!("{action}{}{qualifiers}.", self.describe_data());
        if let Some(evidence) = &self.evidence {
            detail += &format!(" {evidence}");
        }
        if losses.is_blocking()
            && let Some(backup) = &self.backup
        {
            detail += &format!(" The newest backup of {}: {}.", losses.primary.object, describe_backup(backup));
        }
        if let Some(owner) = &losses.presumed_dependent {
            let kind = sanitize_text(&format_qualified_kind(&owner.group, &owner.kind));
            detail +=
                &format!(" This assumes that it owns {owner}, which cannot be read; grant {kind} to verify that.");
        }
        self.advice.add_remediations(Explanation::new(summary, detail))
    }

    fn list_destroyed_objects(&self) -> Vec<&ObjectName> {
        std::iter::once(&self.losses.primary).chain(&self.losses.others).map(|loss| &loss.object).collect()
    }

    fn previous_owner(&self) -> Option<&OwnerName> {
        self.advice.uninstalled_release.as_ref()
    }
}
