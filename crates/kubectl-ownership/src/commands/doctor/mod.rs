//! `doctor`: checks that the policy is installed and effective, and prints a remediation for each problem.

mod access;
mod fail_closed;
mod installed;
mod orphaned_webhooks;
mod probes;
mod remediation;
mod settings;
mod webhook;

use std::io;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use installed::InstalledPolicy;
use ownership_guard::helm::ReleaseIndex;
use ownership_guard::{Action, OwnerResolver, PluginRule, Settings};
use serde::Serialize;
use serde_json::Value;

use super::CommonArguments;
use crate::findings::{Finding, stuck_releases};
use crate::output::{Report, ReportBody, TextWriter};
use crate::source::{self, CachingCluster, LiveCluster, Source};

#[derive(Args)]
pub struct Arguments {
    /// The ClusterAdmissionPolicy [default: ownership-guard, or else ownership-guard-monitor]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub policy: Option<String>,
}

/// The installed policy, and the checks that passed.
#[derive(Default, Serialize)]
pub struct DoctorSummary {
    policy: Option<String>,
    mode: Option<String>,
    passed: Vec<String>,
}

impl ReportBody for DoctorSummary {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        for check in &self.passed {
            page.print_line(0, &format!("ok   {check}"))?;
        }
        if !self.passed.is_empty() {
            page.print_line(0, "")?;
        }
        Ok(())
    }
}

/// The state of one run of the checks. A finding denies if writes that the policy should evaluate are not evaluated.
struct Diagnosis<'a> {
    live: &'a LiveCluster,
    installed: &'a InstalledPolicy,
    /// The settings of the installed policy.
    settings: &'a Settings<'a>,
    findings: Vec<Finding>,
    passed: Vec<String>,
    notes: Vec<String>,
}

/// Runs all checks. `expected_settings` are the settings from `--settings`, which the installed ones should equal.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    expected_settings: Option<&Value>,
) -> Result<Report<DoctorSummary>> {
    let connection = source::connect(&common.access)?;
    let live = &LiveCluster::new(connection, &Settings::default());
    let mut findings = orphaned_webhooks::find_orphaned_webhooks(live)?;
    let installed = &match InstalledPolicy::find(live, arguments.policy.as_deref())? {
        Ok(installed) => installed,
        Err(not_installed) => return Ok(build_aborted_report(findings, not_installed)),
    };
    let settings_json = installed.settings().to_string();
    let settings = &match Settings::parse(settings_json.as_bytes()) {
        Ok(settings) => settings,
        Err(errors) => {
            let message = format!("The policy server cannot start with these settings: {}.", errors.0.join("; "));
            let finding = installed
                .build_finding(PluginRule::SettingsInvalid, Action::Deny, message)
                .with_advice("Correct the settings. If the module is newer than this plugin, update the plugin");
            return Ok(build_aborted_report(findings, finding));
        }
    };
    if let Some(expected_settings) = expected_settings {
        findings.extend(installed.compare_settings(expected_settings));
    }

    let mut diagnosis = Diagnosis { live, installed, settings, findings, passed: Vec::new(), notes: Vec::new() };
    let releases = live.list_releases(None, None)?;
    if let Some(webhook) = diagnosis.check_webhook() {
        diagnosis.check_webhook_coverage(webhook);
        diagnosis.check_fail_closed_policy(webhook);
        diagnosis.send_probes(common.namespace.as_deref())?;
    }
    diagnosis.check_access(&releases)?;
    diagnosis.check_stuck_releases(&releases);

    let Diagnosis { findings, passed, mut notes, .. } = diagnosis;
    notes.extend(releases.format_unreadable_warning().into_iter().chain(live.describe_lookup_errors()?));
    let summary =
        DoctorSummary { policy: Some(installed.name.name.clone()), mode: Some(installed.mode().into()), passed };
    Ok(Report { findings, body: Some(summary), notes, ..Report::default() })
}

impl Diagnosis<'_> {
    /// Reports each of `releases` that a denial has left stuck.
    fn check_stuck_releases(&mut self, releases: &ReleaseIndex) {
        let initial_count = self.findings.len() + self.notes.len();
        let cluster = CachingCluster::new(self.live);
        let resolver = OwnerResolver::unbounded(&cluster, self.settings);
        for release in releases.iter() {
            match stuck_releases::check_release(release, &resolver) {
                None if release.latest.metadata.status == "uninstalling" => {
                    self.notes.push(format!(
                        "{} is being uninstalled; run doctor again in five minutes",
                        release.id.to_display_name()
                    ));
                }
                finding => self.findings.extend(finding),
            }
        }
        if self.findings.len() + self.notes.len() == initial_count {
            self.passed.push("No Helm release that you can read is stuck after a denial.".into());
        }
    }
}

/// Returns the report of a run that `fatal_finding` ended early, after it had produced `findings`.
fn build_aborted_report(mut findings: Vec<Finding>, fatal_finding: Finding) -> Report<DoctorSummary> {
    findings.push(fatal_finding);
    Report { findings, body: Some(DoctorSummary::default()), ..Report::default() }
}
