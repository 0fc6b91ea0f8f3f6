//! The command-line arguments. Their doc comments are the text of `--help`.

use clap::{Parser, Subcommand};

use crate::commands::{CommonArguments, audit, check, doctor, explain, hand_over, manifests, map, scan};

const EXIT_CODE_HELP: &str = "An owner is what deploys an object: a Helm release, a Flux Kustomization or HelmRelease, an Argo CD Application or a\n\
controller. Its id has a form such as helm:shop/web, and `map -o json` lists all ids.\n\n\
The exit code is 0 without findings, 1 with findings, and 2 on an error.";
const CHECK_EXAMPLES: &str = "Examples:
  flux build kustomization apps --path apps | kubectl ownership check -f -
  kubectl ownership check -f output/target --base output/base --owner argocd
  helm template web ./chart -n shop | kubectl ownership check -f - --release shop/web
  kubectl ownership check --delete helm:shop/web";

/// Shows who owns each object in a cluster, what a change or a delete would destroy, and where owners conflict. Only hand-over modifies the cluster.
#[derive(Parser)]
#[command(name = "kubectl-ownership", bin_name = "kubectl ownership", version, after_help = EXIT_CODE_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: CommonArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Rank owners, CRDs and Namespaces by what deleting them destroys, and list each owner's objects
    #[command(after_help = "Example:\n  kubectl ownership map -o html > map.html")]
    Map(map::Arguments),
    /// Find ownership conflicts and stuck releases in a cluster or a dump, and print a fix for each
    Scan(scan::Arguments),
    /// Show what a change or a delete would destroy, and what the policy or Helm would reject
    #[command(after_help = CHECK_EXAMPLES)]
    Check(check::Arguments),
    /// Show who owns an object and what would delete it, or what deleting an owner, a CRD or a Namespace destroys
    Explain(explain::Arguments),
    /// Move objects to another owner without deleting them. Run it, do the step that it prints, and run it again
    #[command(
        after_help = "Example:\n  helm template two ./chart -n shop > two.yaml\n  kubectl ownership hand-over helm:shop/one helm:shop/two -f two.yaml"
    )]
    HandOver(hand_over::Arguments),
    /// Summarize an API server audit log: denials, writes that were not evaluated, and objects that two writers overwrite in turn
    Audit(audit::Arguments),
    /// Print the manifests that install the policy, or values for its Helm chart. -n is Kubewarden's namespace [default: kubewarden]
    #[command(
        after_help = "Example:\n  kubectl ownership manifests --module ADDRESS --from-cluster | kubectl apply -f -"
    )]
    Manifests(manifests::Arguments),
    /// Verify that the installed policy evaluates writes, and print a fix for each problem
    Doctor(doctor::Arguments),
    /// Print a completion script for a shell
    Completion { shell: clap_complete::Shell },
}
