//! `manifests`: prints the objects that install the policy with given settings, or the equivalent chart values.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};
use install::grants::{self, LookupKind};
use install::installation::Installation;
use ownership_guard::Settings;
use serde_json::{Value, json};

use super::{CommonArguments, OutputFormat};
use crate::findings::kinds_in_use;
use crate::input;
use crate::source::{self, LiveCluster, Source};

const KUBEWARDEN_NAMESPACE: &str = "kubewarden";

#[derive(Args)]
pub struct Arguments {
    /// The module's address, such as registry://ghcr.io/acme/ownership-guard:v0.1.0
    #[arg(long, value_name = "ADDRESS", value_parser = parse_module_address)]
    pub module: String,
    /// Print values for the Helm chart instead of manifests
    #[arg(long)]
    pub chart_values: bool,
    /// Also let the policy read the kinds that this cluster's Helm releases and operators use
    #[arg(long)]
    pub from_cluster: bool,
    /// A file with more kinds that the policy may read: a list of {apiVersion, kind}, and `resource` where the plural is irregular
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub lookups: Option<PathBuf>,
    /// Whether the policy denies writes (protect) or only warns (monitor) [default: protect]
    #[arg(long, value_parser = ["protect", "monitor"])]
    pub mode: Option<String>,
    /// The policy server's image, which must match your Kubewarden version
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub image: Option<String>,
    /// Do not let the policy read Secrets. It then cannot read Helm releases
    #[arg(long)]
    pub no_secrets: bool,
    /// Allow every delete while the policy server is down
    #[arg(long)]
    pub fail_open: bool,
    /// Add a policy for Kubewarden's audit scanner
    #[arg(long)]
    pub audit_scanner: bool,
}

/// The text for standard output, and the notes for standard error.
pub struct InstallationOutput {
    pub text: String,
    pub notes: Vec<String>,
}

/// Validates the value of `--module`, and adds the scheme `registry://` if it has none.
fn parse_module_address(text: &str) -> Result<String> {
    let is_printable = !text.is_empty() && text.chars().all(|character| character.is_ascii_graphic());
    ensure!(is_printable && text.contains('/'), "expected an address such as registry://host/path:tag");
    Ok(if text.contains("://") { text.to_owned() } else { format!("registry://{text}") })
}

/// Renders the installation. `settings_json` is `settings` as the user wrote them.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    settings: &Settings<'_>,
    settings_json: Option<Value>,
) -> Result<InstallationOutput> {
    let mut lookups = read_lookups_file(arguments)?;
    let mut notes = Vec::new();
    if arguments.from_cluster {
        ensure!(settings.lookups, "--from-cluster has no effect, because the settings have `lookups: false`");
        let live = LiveCluster::new(source::connect(&common.access)?, settings);
        let releases = live.list_releases(None, None)?;
        let namespace = common.namespace.as_deref().unwrap_or(KUBEWARDEN_NAMESPACE);
        let granted = grants::collect_grants(settings, &lookups)?;
        for kind in kinds_in_use::find_kinds_in_use(&live, &releases, settings, namespace)?.into_keys() {
            if !granted.iter().any(|grant| grant.is_for_kind(&kind.api_version, &kind.kind)) {
                lookups.push(kind);
            }
        }
        notes.extend(releases.format_unreadable_warning().into_iter().chain(live.describe_lookup_errors()?));
    }
    let installation = Installation {
        module: arguments.module.clone(),
        mode: arguments.mode.clone(),
        namespace: common.namespace.clone(),
        image: arguments.image.clone(),
        settings: settings_json,
        lookups,
        without_secrets: arguments.no_secrets,
        audit_scanner: arguments.audit_scanner,
        fails_open: arguments.fail_open,
    };
    let text = match (arguments.chart_values, common.output == OutputFormat::Json) {
        (true, false) => serde_saphyr::to_string(&installation.build_chart_values()?)?,
        (true, true) => format!("{:#}\n", installation.build_chart_values()?),
        (false, false) => serde_saphyr::to_string_multiple(&installation.build_objects()?)?,
        (false, true) => {
            format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": installation.build_objects()?}))
        }
    };
    Ok(InstallationOutput { text, notes })
}

/// Returns the kinds in the file that `--lookups` names, or none without that flag.
fn read_lookups_file(arguments: &Arguments) -> Result<Vec<LookupKind>> {
    let Some(path) = &arguments.lookups else { return Ok(Vec::new()) };
    let kinds = input::read_list(path)?.into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
    kinds.with_context(|| format!("{}: expected a list of {{apiVersion, kind}}", path.display()))
}
