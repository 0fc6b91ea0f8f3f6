//! The command-line arguments of `hand-over`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use ownership_guard::helm::ReleaseId;

use crate::commands::{DumpArguments, parse_release_id};

#[derive(Args)]
pub struct Arguments {
    /// The current owner, such as helm:shop/one
    pub from: String,
    /// The new owner, such as helm:shop/two, argocd:web or flux-kustomization:flux-system/apps
    pub to: String,
    /// The new owner's manifests. Only the objects in them are moved, after a check of their immutable fields
    #[arg(short, long = "filename", value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// Move only this object; may be repeated
    #[arg(long, value_name = "KIND/NAME")]
    pub only: Vec<String>,
    /// The Helm release that a new HelmRelease will install [default: the HelmRelease's own namespace and name]
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = |text: &str| parse_release_id(text, None))]
    pub release: Option<ReleaseId>,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub yes: bool,
    /// Check and show the plan, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Return the objects to the old owner, for example after a failed install
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub against: DumpArguments,
}
