//! The violation for a lookup error that leaves unknown what a CRD, a Namespace or a tool's resource cascades to.

use super::suggested_consent::build_loss_violation;
use crate::changeset::actor::DeleteIntent;
use crate::cluster::failed_lookups::FailedLookup;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::{Action, ChangeSource, Rule};
use crate::impact::Impact;
use crate::model::cluster::LookupError;
use crate::util::text::sanitize_text;

/// Returns the rule on losses that reports the lookup error of `impact`: the first that could deny a loss which the error
/// hides. Returns `None` if there is no error, or no such rule.
pub fn select_loss_rule(impact: &Impact<'_, '_>) -> Option<Rule> {
    impact.get_failed_lookup()?;
    let Impact { change, actor, .. } = impact;
    let is_set_to_deny = |rule: Rule| change.settings.get_request_action(rule, &change.get_target()) == Action::Deny;
    if is_set_to_deny(Rule::DataLoss)
        && actor.may_be_implicit()
        && !matches!(actor.intent(), DeleteIntent::Explicit | DeleteIntent::Confirmed)
    {
        return Some(Rule::DataLoss);
    }
    // An object that is not long-lived itself is assumed to contain no long-lived data.
    let needs_consent = is_set_to_deny(Rule::UnconfirmedDelete)
        && impact.get_root_candidate()?.is_long_lived()
        && change.is_delete()
        && !actor.is_operator()
        && actor.intent() != DeleteIntent::Confirmed;
    needs_consent.then_some(Rule::UnconfirmedDelete)
}

/// Returns the violation for `failed`. Returns `None` if the delete has consent, or if the violation would be a warning
/// and the rule `has_warning` already.
pub fn report<'a>(impact: &Impact<'_, 'a>, failed: &FailedLookup, has_warning: bool) -> Option<Violation<'a>> {
    let is_not_granted = failed.error.is_permission_denied();
    // The other deletes of an uninstall share the lookup budget of this request, so exhausting it is not reported.
    let is_shared_limit = impact.change.source == ChangeSource::Uninstall && failed.error == LookupError::LimitExceeded;
    if is_not_granted && has_warning || is_shared_limit || impact.has_consent() {
        return None;
    }
    let facts = IncompleteImpact { failed: failed.clone(), has_lookups: impact.change.settings.lookups };
    let warning_reason = is_not_granted.then_some("the lookup is not granted");
    Some(Violation { is_missing_grant: is_not_granted, ..build_loss_violation(impact, facts, warning_reason, &[]) })
}

struct IncompleteImpact {
    failed: FailedLookup,
    has_lookups: bool,
}

impl Facts for IncompleteImpact {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const GRANT: &str = "To have the delete evaluated, grant the policy get, list and watch on that kind";
        let kind = sanitize_text(&self.failed.kind);
        let (reason, advice) = match self.failed.error {
            _ if !self.has_lookups => {
                ("lookups are off".to_owned(), "To have the delete evaluated, enable the setting lookups")
            }
            LookupError::NotGranted => (format!("{kind} is not granted"), GRANT),
            LookupError::Forbidden => (format!("RBAC forbids reading {kind}"), GRANT),
            LookupError::LimitExceeded => (
                format!("it needs too many lookups of {kind}"),
                "To stay within the limit, delete fewer objects at a time",
            ),
            LookupError::Failed | LookupError::NeedsNamespace => (
                format!("a lookup of {kind} failed"),
                "To have the delete evaluated, retry it. The audit annotation lookup-failed has the cause",
            ),
        };
        let summary = format!("{reason}, so the impact of deleting {} is unknown", diagnostic.object());
        let detail = format!("The impact of deleting {} could not be evaluated: {reason}.", diagnostic.object());
        Explanation::new(summary, detail).with_hint(advice).with_advice(advice)
    }
}
