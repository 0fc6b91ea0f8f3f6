//! Prints verdicts in human-readable form, for `make run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::cases::FakeCluster;
use crate::host::{AdmissionResponse, HostAccess, Policy, PolicyConfig, input};

/// The title of each example incident, and the name of the case in `test_data/cases/` that reproduces it.
const INCIDENTS: [(&str, &str); 12] = [
    ("A prune deletes a CRD, and with it other teams' objects", "shared-pruned-helmrelease-holds-crd-in-use"),
    ("A chart upgrade deletes a volume", "upgrade-drops-claim-that-it-still-mounts"),
    ("A chart regenerates the database's password", "upgrade-regenerates-database-password-record"),
    ("helm uninstall of the wrong release", "uninstall-deletes-old-claim"),
    ("A directory is moved in Git, which deletes a workload cluster", "flux-prunes-workload-cluster"),
    ("A removal that was meant, in one commit", "prune-with-consent-on-the-owner-ok"),
    ("Grafana Alloy operator: invalid ownership metadata", "alloy-serviceaccount-without-annotations"),
    ("Grafana Alloy operator: two releases, one object", "alloy-second-release-takes-object"),
    ("application-monitoring-operator: cannot find RESTMapping", "monitoring-owner-kind-not-installed"),
    ("Cryostat and cert-manager: two controllers for one Secret", "cryostat-adds-second-controller"),
    ("CloudWatch agent operator: a definition has passed to Helm", "cloudwatch-writes-after-helm-adoption"),
    ("Orkestra: release not found", "orkestra-bookinfo-moves"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// An AdmissionReview or a bare request, in JSON or YAML [default: some known accidents]
    #[arg(short, long, value_name = "FILE")]
    request_path: Option<PathBuf>,
    #[arg(short, long, value_name = "FILE")]
    settings_path: Option<PathBuf>,
    /// Every object that lookups can find [default: lookups are refused]
    #[arg(long, value_name = "FILE", requires = "request_path")]
    cluster: Option<PathBuf>,
    module: PathBuf,
}

/// Prints the verdict on the request in `arguments`, or on each of [`INCIDENTS`]. `load` loads the module.
pub fn run_subcommand(arguments: Arguments, load: impl FnOnce(&Path) -> Result<Policy>) -> Result<()> {
    let settings = arguments.settings_path.as_deref().map(input::read_document).transpose()?;
    let policy = load(&arguments.module)?;
    let deploy = |policy: &Policy, cluster| {
        let settings = settings.clone().unwrap_or_default();
        let access = HostAccess::new(Arc::new(cluster));
        policy.create_evaluator(PolicyConfig { settings, access, ..PolicyConfig::default() })
    };
    let writer = &mut io::stdout().lock();

    if let Some(path) = arguments.request_path {
        let request = input::read_document(&path)?;
        let objects = arguments.cluster.as_deref().map(input::read_objects).transpose()?;
        let evaluator = deploy(&policy, objects.map_or_else(FakeCluster::without_grants, FakeCluster::new))?;
        let response = evaluator.evaluate_request(&request).with_context(|| path.display().to_string())?;
        return write_verdict(writer, &response);
    }
    for (title, name) in INCIDENTS {
        let case = crate::cases::load_case(name);
        let response =
            deploy(&policy.with_time(case.get_unix_time()), case.build_cluster())?.evaluate_request(&case.request)?;
        writeln!(writer, "\n== {title}\n{}", case.rationale)?;
        write_verdict(writer, &response)?;
    }
    writeln!(writer, "\nJudge a request of your own: make run REQUEST=file [SETTINGS=file]")?;
    Ok(())
}

fn write_verdict(writer: &mut impl Write, response: &AdmissionResponse) -> Result<()> {
    let warnings = response.warnings.as_deref().unwrap_or_default();
    let verdict = match (response.allowed, &response.patch, warnings) {
        (false, ..) => "DENIED",
        (true, Some(_), _) => "ACCEPTED, and repaired",
        (true, None, []) => "ACCEPTED",
        (true, None, _) => "ACCEPTED, with a warning",
    };
    writeln!(writer, "{verdict}")?;

    let message = response.status.as_ref().and_then(|status| status.message.as_deref());
    let mut details: Vec<String> = message.into_iter().map(String::from).collect();
    // A denial is repeated in its warnings and annotations, because monitor mode retains only those.
    if response.allowed {
        details.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        let annotations = response.audit_annotations.iter().flatten();
        details.extend(annotations.map(|(key, value)| format!("audit: {key}={value}")));
    }
    if let Some(patch) = &response.patch {
        let operations: Vec<Value> = serde_json::from_slice(&BASE64_STANDARD.decode(patch)?)?;
        details.extend(operations.iter().map(|operation| format!("patch: {operation}")));
    }
    for line in details.iter().flat_map(|detail| detail.lines()) {
        writeln!(writer, "  {line}")?;
    }
    Ok(())
}
