//! The command line of `check`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, ValueHint};

use super::gate::GateArguments;
use crate::commands::DumpArguments;

#[derive(Args)]
#[command(group = ArgGroup::new("manifests").args(["files", "render"]))]
pub struct Arguments {
    #[command(flatten)]
    pub repository: RepositoryArguments,
    /// The manifests: a file, a directory or -. The prefix OWNER= names their owner
    #[arg(short, long = "filename", value_name = "[OWNER=]FILE", value_hint = ValueHint::AnyPath)]
    #[arg(required_unless_present_any = ["delete", "base_ref"])]
    pub files: Vec<PathBuf>,
    /// The owner of the manifests, such as argocd:web. With only a tool, such as argocd, each file's name is its owner's
    #[arg(long, value_name = "ID", conflicts_with = "release", requires = "manifests")]
    pub owner: Option<String>,
    /// The rendered manifests of the main branch, to compare with instead of a cluster. Same format as -f
    #[arg(long, value_name = "[OWNER=]DIR", value_hint = ValueHint::AnyPath, conflicts_with = "dumps")]
    pub base: Vec<PathBuf>,
    /// Evaluate the uninstall of an owner, such as helm:shop/web, or the delete of an object, such as pvc/data
    #[arg(long, value_name = "OWNER|KIND/NAME")]
    pub delete: Vec<String>,
    /// The Helm release that will apply the manifests
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub release: Option<String>,
    /// Helm will run with --take-ownership
    #[arg(long, requires = "release")]
    pub take_ownership: bool,
    /// The field manager that will apply the manifests [default: the owner's, Helm's or kubectl's]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// The user who will apply the manifests, for the exemptions in the settings [default: the owner's controller]
    #[arg(long, value_name = "USER")]
    pub applied_by: Option<String>,
    #[command(flatten)]
    pub gate: GateArguments,
    #[command(flatten)]
    pub against: DumpArguments,
}

#[derive(Args)]
pub struct RepositoryArguments {
    /// Render the Git repository's working tree, and compare it with the commit at which it branched from REF
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with_all = ["files", "base", "delete", "dumps"])]
    pub base_ref: Option<String>,
    /// The directory of one cluster. Repeat it for several [default: the repository's root]
    #[arg(long = "path", value_name = "DIR", value_hint = ValueHint::DirPath, requires = "base_ref")]
    #[arg(conflicts_with_all = ["files", "delete"])]
    pub paths: Vec<PathBuf>,
    /// A command that prints the manifests, instead of flate, Kustomize and Helm. It runs in each --path, without a shell
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString, requires = "base_ref")]
    #[arg(conflicts_with = "delete")]
    pub render: Option<String>,
}

impl Arguments {
    /// Returns whether the change is compared with rendered manifests instead of a cluster.
    pub fn has_base(&self) -> bool {
        !self.base.is_empty() || self.repository.base_ref.is_some()
    }
}
