//! Remediations that change an installation with the tool that installed it.

use install::chart::remove_null_members;
use ownership_guard::helm::{NAME_ANNOTATION, NAMESPACE_ANNOTATION};
use ownership_guard::text::quote_shell_argument;
use serde_json::Value;

use super::installed::InstalledPolicy;
use crate::findings::Finding;

/// The annotation in which the chart stores its address. It is empty if the chart is a dependency of another chart.
const CHART_ANNOTATION: &str = "ownership-guard/chart";

/// A Helm release whose top-level chart is the policy's chart. Each field is quoted for the shell.
struct ChartRelease {
    name: String,
    namespace: String,
    chart: String,
    version: String,
}

impl ChartRelease {
    /// Returns the `helm upgrade` command with `flags` that keeps the chart and its version.
    fn build_upgrade_command(&self, flags: &str) -> String {
        let ChartRelease { name, namespace, chart, version } = self;
        format!("helm upgrade -n {namespace} --version {version} {flags} -- {name} {chart}")
    }
}

/// Returns the Helm flag that sets the chart value `key` to `json`.
fn format_set_json_flag(key: &str, json: &Value) -> String {
    format!("--set-json {}", quote_shell_argument(&format!("{key}={json}")))
}

impl InstalledPolicy {
    /// Returns the release that installed the policy, if Helm installed the chart as a top-level chart.
    fn find_chart_release(&self) -> Option<ChartRelease> {
        Some(ChartRelease {
            name: quote_shell_argument(self.annotation(NAME_ANNOTATION)?),
            namespace: quote_shell_argument(self.annotation(NAMESPACE_ANNOTATION)?),
            chart: quote_shell_argument(self.annotation(CHART_ANNOTATION).filter(|address| !address.is_empty())?),
            version: quote_shell_argument(self.policy["metadata"]["labels"]["app.kubernetes.io/version"].as_str()?),
        })
    }

    /// Returns the `helm upgrade` command that reuses the values and adds `flags`, if Helm installed the chart.
    fn build_helm_upgrade(&self, flags: &str) -> Option<String> {
        Some(self.find_chart_release()?.build_upgrade_command(&format!("--reset-then-reuse-values {flags}")))
    }

    /// Adds to `finding` the remediation that sets the chart value `key` to `json`. Calls `fallback` instead if the
    /// policy was not installed from the chart.
    pub fn add_chart_value_remediation(
        &self,
        finding: Finding,
        advice: &str,
        (key, json): (&str, Value),
        fallback: impl FnOnce(Finding) -> Finding,
    ) -> Finding {
        match self.build_helm_upgrade(&format_set_json_flag(key, &json)) {
            Some(upgrade) => {
                finding.with_repair(format!("{advice}, run this, or set the value `{key}` in Git"), upgrade)
            }
            // A parent chart or Argo CD would revert a patch.
            None if self.annotation(CHART_ANNOTATION).is_some() => {
                finding.with_suggestion(format!("{advice}, set this in the chart's values"), format!("{key}: {json}"))
            }
            None => fallback(finding),
        }
    }

    /// Adds to `finding` the remediation that replaces the installed settings with `file_settings`.
    ///
    /// The command pipes the current values back in. Helm merges reused values, which would retain a key that the user
    /// has removed, whereas `--set-json` replaces a key in values that are passed as a file.
    pub fn add_settings_remediation(&self, finding: Finding, file_settings: &Value) -> Finding {
        let Some(release) = self.find_chart_release() else { return self.add_reinstall_remediation(finding) };
        let get_values = format!("helm get values -n {} -o yaml -- {}", release.namespace, release.name);
        let settings = format_set_json_flag("settings", &remove_null_members(file_settings));
        let upgrade = release.build_upgrade_command(&format!("--reset-values --values - {settings}"));
        let command = format!(r#"values=$({get_values}) && printf '%s\n' "$values" | {upgrade}"#);
        finding
            .with_repair("To install the settings in the file, run this, or set the value `settings` in Git", command)
    }

    /// Adds to `finding` the remediation that installs the policy again. That repairs objects that were edited in the
    /// cluster, or generated from other settings.
    pub fn add_reinstall_remediation(&self, finding: Finding) -> Finding {
        match self.build_helm_upgrade("--values values.yaml") {
            Some(upgrade) => finding.with_suggestion(
                "Put the settings that you want into your values, and upgrade. After an edit in the cluster, \
                 Helm 4 needs --force-conflicts",
                upgrade,
            ),
            None if self.annotation(CHART_ANNOTATION).is_some() => {
                finding.with_advice("Put the settings that you want into the chart's values, and deploy it again")
            }
            None => finding
                .with_suggestion(
                    "If you installed from deploy/",
                    "make deploy-config && kubectl apply -k deploy".into(),
                )
                .with_advice("Otherwise, apply the output of `kubectl ownership manifests` for these settings again"),
        }
    }

    /// Returns the command that prints the policy server's log.
    pub fn build_log_command(&self) -> String {
        let deployment = quote_shell_argument(&format!("deployment/policy-server-{}", self.server_name()));
        format!("kubectl logs -n {} {deployment}", quote_shell_argument(self.namespace()))
    }
}
