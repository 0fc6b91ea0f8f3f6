//! The id of the rule that reported a diagnostic.

use crate::domain::Rule;

/// A rule of the policy or of the plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RuleId {
    Policy(Rule),
    Plugin(PluginRule),
}

/// A rule that only the plugin evaluates: no single write shows the fault, the API server itself rejects that write, or
/// the fault is in the policy's installation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PluginRule {
    // Reported by `scan` and `check`. The settings key `rules` configures these.
    ReleaseStuck,
    ObjectMissing,
    Leftover,
    FixedField,
    OwnerBlocked,
    OperatorRemoved,

    // Reported by `audit`.
    PolicyNotSeen,
    FailedOpen,
    LookupFailed,
    Unchecked,
    Overwritten,

    // Reported by `audit` and `doctor`.
    KindNotGranted,

    // Reported by `doctor`.
    NotInstalled,
    SettingsInvalid,
    SettingsDiffer,
    MonitorMode,
    FailsClosed,
    WebhookMissing,
    WebhookStranded,
    WritesNotSent,
    DeletesLeftOver,
    DeletesNotSent,
    DeletesFailOpen,
    PoliciesDiffer,
    LookupsOff,
    SecretsNotGranted,
    LookupNotGranted,
    LookupRefused,
    ProbePassed,
}

impl PluginRule {
    /// Returns the rule's name in reports and settings.
    pub fn id(self) -> &'static str {
        match self {
            PluginRule::ReleaseStuck => "release-stuck",
            PluginRule::ObjectMissing => "object-missing",
            PluginRule::Leftover => "leftover",
            PluginRule::FixedField => "fixed-field",
            PluginRule::OwnerBlocked => "owner-blocked",
            PluginRule::OperatorRemoved => "operator-removed",
            PluginRule::PolicyNotSeen => "policy-not-seen",
            PluginRule::FailedOpen => "failed-open",
            PluginRule::LookupFailed => "lookup-failed",
            PluginRule::Unchecked => "unchecked",
            PluginRule::Overwritten => "overwritten",
            PluginRule::KindNotGranted => "kind-not-granted",
            PluginRule::NotInstalled => "not-installed",
            PluginRule::SettingsInvalid => "settings-invalid",
            PluginRule::SettingsDiffer => "settings-differ",
            PluginRule::MonitorMode => "monitor-mode",
            PluginRule::FailsClosed => "fails-closed",
            PluginRule::WebhookMissing => "webhook-missing",
            PluginRule::WebhookStranded => "webhook-stranded",
            PluginRule::WritesNotSent => "writes-not-sent",
            PluginRule::DeletesLeftOver => "deletes-left-over",
            PluginRule::DeletesNotSent => "deletes-not-sent",
            PluginRule::DeletesFailOpen => "deletes-fail-open",
            PluginRule::PoliciesDiffer => "policies-differ",
            PluginRule::LookupsOff => "lookups-off",
            PluginRule::SecretsNotGranted => "secrets-not-granted",
            PluginRule::LookupNotGranted => "lookup-not-granted",
            PluginRule::LookupRefused => "lookup-refused",
            PluginRule::ProbePassed => "probe-passed",
        }
    }
}

impl RuleId {
    /// Returns the rule's name in messages, reports and settings.
    pub fn id(self) -> &'static str {
        match self {
            RuleId::Policy(rule) => rule.id(),
            RuleId::Plugin(rule) => rule.id(),
        }
    }

    /// Returns whether this is one of the policy's `rules`.
    pub fn is_one_of(self, rules: &[Rule]) -> bool {
        matches!(self, RuleId::Policy(rule) if rules.contains(&rule))
    }
}

impl std::fmt::Display for RuleId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.id())
    }
}

impl From<Rule> for RuleId {
    fn from(rule: Rule) -> Self {
        RuleId::Policy(rule)
    }
}

impl From<PluginRule> for RuleId {
    fn from(rule: PluginRule) -> Self {
        RuleId::Plugin(rule)
    }
}

impl PartialEq<Rule> for RuleId {
    fn eq(&self, rule: &Rule) -> bool {
        *self == RuleId::Policy(*rule)
    }
}

impl PartialEq<PluginRule> for RuleId {
    fn eq(&self, rule: &PluginRule) -> bool {
        *self == RuleId::Plugin(*rule)
    }
}
