//! Checks what the policy may look up: its grants, the kinds in use, and its service account's RBAC permissions.

use std::collections::BTreeMap;

use anyhow::Result;
use install::grants::{self, Grant, LookupKind};
use install::installation::NAME;
use ownership_guard::command::build_patch;
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::text::{format_count, format_name_list, quote_shell_argument, sanitize_text};
use ownership_guard::{Action, ObjectName, PluginRule};
use serde_json::{Value, json};

use super::Diagnosis;
use crate::findings::kinds_in_use;

const MAX_LISTED_KINDS: usize = 8;

impl Diagnosis<'_> {
    /// Checks that the policy can perform every lookup that its settings and the kinds in use require.
    pub(super) fn check_access(&mut self, releases: &ReleaseIndex) -> Result<()> {
        let installed = self.installed;
        if !self.settings.lookups {
            let message = "The settings have `lookups: false`, so the policy denies no delete.".to_owned();
            let finding = installed.build_finding(PluginRule::LookupsOff, Action::Warn, message);
            self.findings
                .push(finding.with_advice("Remove `lookups: false` from the settings, and install them again"));
            return Ok(());
        }
        let with_plural = |kind: LookupKind| match self.live.resolve_kind(&kind.api_version, &kind.kind) {
            Ok(served) => LookupKind::new(&kind.api_version, &kind.kind, &served.plural),
            Err(_) => kind,
        };
        let declared = grants::collect_grants(self.settings, &[])?;
        let is_declared =
            |kind: &LookupKind| declared.iter().any(|grant| grant.is_for_kind(&kind.api_version, &kind.kind));
        let granted: Vec<LookupKind> = installed.granted_kinds().into_iter().map(with_plural).collect();
        let is_granted = |grant: &Grant| granted.iter().any(|kind| grant.is_for_kind(&kind.api_version, &kind.kind));
        let mut served = grants::collect_grants(self.settings, &granted)?;
        served.retain(|grant| self.live.resolve_kind(&grant.api_version, &grant.kind).is_ok());
        let (usable, missing): (Vec<Grant>, Vec<Grant>) = served.into_iter().partition(is_granted);
        self.report_missing_grants(missing);
        self.check_rbac(&usable)?;

        let mut ungranted = kinds_in_use::find_kinds_in_use(self.live, releases, self.settings, installed.namespace())?;
        ungranted.retain(|kind, _| !is_declared(kind) && !granted.contains(kind));
        let extra_kinds = granted.iter().filter(|kind| !is_declared(kind)).cloned().collect();
        self.report_kinds_in_use(&ungranted, extra_kinds)
    }

    /// Reports the grants in `missing`, which the settings require and `contextAwareResources` omits.
    fn report_missing_grants(&mut self, mut missing: Vec<Grant>) {
        let installed = self.installed;
        if missing.extract_if(.., |grant| grant.is_secret()).count() > 0 {
            let message = "The policy may not read Secrets, so it denies no delete by Helm.".to_owned();
            let finding = installed.build_finding(PluginRule::SecretsNotGranted, Action::Warn, message);
            self.findings.push(installed.add_chart_value_remediation(
                finding,
                "To grant them",
                ("readSecrets", json!(true)),
                |finding| finding.with_advice("To grant them, install without no-secrets"),
            ));
        }
        if !missing.is_empty() {
            let kinds = format_name_list(
                missing.iter().map(|grant| format_qualified_kind(grant.group(), &grant.kind)),
                MAX_LISTED_KINDS,
            );
            let message = format!("The settings need lookups of {kinds}, which contextAwareResources does not grant.");
            let finding = installed.build_finding(PluginRule::LookupNotGranted, Action::Deny, message);
            self.findings.push(installed.add_reinstall_remediation(finding));
        }
    }

    /// Checks that RBAC allows the policy server's service account every verb of `grants`.
    fn check_rbac(&mut self, grants: &[Grant]) -> Result<()> {
        let namespace = self.installed.namespace();
        let account = self.installed.service_account_name();
        let required: Vec<(&Grant, &str)> =
            grants.iter().flat_map(|grant| grant.verbs().iter().map(move |verb| (grant, *verb))).collect();
        let actions: Vec<[&str; 3]> =
            required.iter().map(|(grant, verb)| [verb, grant.group(), &grant.resource]).collect();
        let Some(decisions) = self.live.check_service_account_access(namespace, account, &actions)? else {
            self.notes.push("RBAC was not checked: you may not create SubjectAccessReviews".into());
            return Ok(());
        };
        let mut denied = Vec::new();
        for (permission, is_allowed) in required.iter().zip(decisions) {
            if !is_allowed {
                denied.push(permission);
            }
        }
        if denied.is_empty() {
            self.passed.push(format!(
                "RBAC lets the policy read all {} that the cluster serves.",
                format_count(grants.len(), "granted kind")
            ));
            return Ok(());
        }
        let actions = denied
            .iter()
            .map(|(grant, verb)| format!("{verb} {}", format_qualified_kind(grant.group(), &grant.resource)));
        let subject = format!("{namespace}:{account}");
        let message = format!(
            "RBAC does not let the service account {} {}.",
            sanitize_text(&subject),
            format_name_list(actions, MAX_LISTED_KINDS)
        );
        let finding = self.installed.build_finding(PluginRule::LookupRefused, Action::Deny, message);
        // If every verb is denied, the ClusterRoleBinding is wrong, and not the ClusterRole.
        self.findings.push(if denied.len() == required.len() {
            let bind = format!("--clusterrole={NAME} --serviceaccount={}", quote_shell_argument(&subject));
            let create = format!("kubectl create clusterrolebinding {NAME} {bind} --dry-run=client -o yaml");
            finding.with_repair("To bind its role", format!("{create} | kubectl auth reconcile -f -"))
        } else {
            let denied_grants: Vec<Grant> = denied.iter().map(|(grant, _)| (*grant).clone()).collect();
            finding.with_repair("To allow that", build_role_patch(&denied_grants))
        });
        Ok(())
    }

    /// Reports the kinds in `ungranted`, each with a description of its usage. `extra_kinds` are the kinds that the
    /// user has already granted in addition to those that the settings require.
    fn report_kinds_in_use(
        &mut self,
        ungranted: &BTreeMap<LookupKind, String>,
        mut extra_kinds: Vec<LookupKind>,
    ) -> Result<()> {
        let installed = self.installed;
        if ungranted.is_empty() {
            self.passed.push("The policy may read every kind that is in use.".into());
            return Ok(());
        }
        let uses: Vec<String> = ungranted
            .iter()
            .take(MAX_LISTED_KINDS)
            .map(|(kind, usage)| format!("{} ({usage})", sanitize_text(&kind.kind)))
            .collect();
        let omitted_count = ungranted.len() - uses.len();
        let suffix = if omitted_count > 0 { format!(" and {omitted_count} more") } else { String::new() };
        let message = format!(
            "The policy may not read {} in use, so rules that depend on them allow the write: {}{suffix}.",
            format_count(ungranted.len(), "kind"),
            uses.join(", "),
        );
        let added: Vec<LookupKind> = ungranted.keys().cloned().collect();
        let mut grants = grants::collect_grants(self.settings, &added)?;
        grants.retain(|grant| added.iter().any(|kind| grant.is_for_kind(&kind.api_version, &kind.kind)));
        let resources = added.iter().map(|kind| json!({"apiVersion": kind.api_version, "kind": kind.kind}));
        let mut commands = vec![build_role_patch(&grants)];
        for policy in installed.policy_names() {
            commands.push(build_append_patch(policy, "/spec/contextAwareResources", resources.clone()));
        }
        let patch_command = commands.join(" && ");
        extra_kinds.extend(added);
        let finding = installed.build_finding(PluginRule::KindNotGranted, Action::Warn, message);
        self.findings.push(installed.add_chart_value_remediation(
            finding,
            "To grant them",
            ("lookups", json!(extra_kinds)),
            |finding| {
                finding.with_repair("To grant them", patch_command).with_advice(
                "To make that permanent, add them to deploy/lookups.yaml, or use `kubectl ownership manifests --from-cluster`",
            )
            },
        ));
        Ok(())
    }
}

/// Returns the command that adds `grants` to the ClusterRole, which the policy also reads to learn what it may list.
fn build_role_patch(grants: &[Grant]) -> String {
    let role = ObjectName::new("rbac.authorization.k8s.io/v1", "ClusterRole", "", NAME);
    build_append_patch(&role, "/rules", grants::build_role_rules(grants).iter().map(|rule| json!(rule)))
}

/// Returns the command that appends `items` to the list at the JSON pointer `list_pointer` in `object`.
fn build_append_patch(object: &ObjectName, list_pointer: &str, items: impl Iterator<Item = Value>) -> String {
    let operations: Value =
        items.map(|item| json!({"op": "add", "path": format!("{list_pointer}/-"), "value": item})).collect();
    build_patch(object, "json", &operations.to_string())
}
