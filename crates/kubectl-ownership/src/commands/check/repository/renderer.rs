//! Selects the renderers for a cluster's directory, and runs them on both revisions.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use ownership_guard::Crd;
use serde_json::Value;

use super::argo_cd::{self, ApplicationRenderer, Origin};
use super::comparison::Comparison;
use super::discovery::DiscoveredResource;
use super::flux::{self, BuildOutput, Flate, FluxRenderer};
use super::git::{REPOSITORY_VARIABLES, Repository};
use super::program::run_program;
use super::rendering::{Rendering, parse_objects};
use super::snapshot::{Revisions, Snapshot, format_relative_path};

/// Renders the clusters of one repository.
pub struct ClusterRenderer<'a> {
    pub repository: &'a Repository,
    pub revisions: &'a Revisions,
    pub base_ref: &'a str,
    /// The directory in which flate stores the charts that both revisions use.
    pub cache_directory: &'a Path,
}

pub enum RenderOutcome {
    Cluster(Box<Comparison>),
    /// These directories must be rendered instead, each as a cluster.
    Directories(Vec<PathBuf>),
}

impl ClusterRenderer<'_> {
    fn list_snapshots(&self) -> [(&'static str, &Snapshot); 2] {
        [("the base", &self.revisions.base), ("the working tree", &self.revisions.head)]
    }

    /// Runs `words`, the command of `--render`, in `directory` of each revision that has it.
    pub fn render_with_command(&self, directory: &Path, words: &[String]) -> Result<Comparison> {
        let (program, arguments) = words.split_first().context("--render: the command is empty")?;
        let mut renderings: [Rendering; 2] = Default::default();
        for ((title, snapshot), rendering) in self.list_snapshots().into_iter().zip(&mut renderings) {
            if !snapshot.has_directory(directory) {
                continue;
            }
            let working_directory = snapshot.root.join(directory);
            let has_separator = program.contains(std::path::is_separator);
            let mut command =
                Command::new(if has_separator { working_directory.join(program) } else { program.into() });
            for variable in REPOSITORY_VARIABLES {
                command.env_remove(variable);
            }
            let build_error =
                |error: anyhow::Error| anyhow!("in {title}, {}", snapshot.remove_root(&format!("{error:#}")));
            let stdout = run_program(command.args(arguments).current_dir(working_directory)).map_err(build_error)?;
            rendering.unowned_objects = parse_objects(&stdout, program).map_err(build_error)?;
            ensure!(!rendering.unowned_objects.is_empty(), "in {title}, {program} printed no objects");
            rendering.entry_files.manifest_files.extend(snapshot.iter_manifest_files(Path::new("")).cloned());
        }
        let [base, head] = renderings;
        Ok(Comparison { base, head, ..Comparison::default() })
    }

    /// Renders the resources of Flux and Argo CD under `directory`.
    pub fn render_resources(&self, directory: &Path) -> Result<RenderOutcome> {
        let Revisions { base, head, changed_files } = self.revisions;
        // An invalid file in the base is no error, so that the change that repairs it can be checked.
        let no_files = &Default::default();
        let flux_resources =
            [flux::discover_owners(base, directory, no_files)?, flux::discover_owners(head, directory, changed_files)?];
        let mut applications = [
            argo_cd::discover_applications(base, directory, no_files)?,
            argo_cd::discover_applications(head, directory, changed_files)?,
        ];
        let mut renderings: [Rendering; 2] = Default::default();
        let has_flux_resources = flux_resources.iter().any(|resources| !resources.is_empty());
        if has_flux_resources
            && let Some(directories) = self.render_flux(directory, &flux_resources, &mut renderings)?
        {
            return Ok(RenderOutcome::Directories(directories));
        }
        if !has_flux_resources {
            for ((_, snapshot), discovered) in self.list_snapshots().into_iter().zip(&mut applications) {
                argo_cd::add_bootstrap_applications(snapshot, directory, discovered)?;
            }
        }
        ensure!(
            has_flux_resources || applications.iter().any(|resources| !resources.is_empty()),
            "{} has no Flux Kustomization and no Argo CD Application; give a cluster's directory with --path, or a \
             command with --render",
            format_relative_path(directory)
        );

        let resources: Vec<&Value> = applications.iter().flatten().map(|discovered| &discovered.resource).collect();
        let origin = &Origin::new(self.repository, self.base_ref, &resources, [base, head]);
        let [mut base_rendering, mut head_rendering] = renderings;
        ApplicationRenderer::new(base, origin, None, &mut base_rendering)?.render_all(&applications[0])?;
        ApplicationRenderer::new(head, origin, Some((&base_rendering, changed_files)), &mut head_rendering)?
            .render_all(&applications[1])?;

        let mut comparison = Comparison::new(base_rendering, head_rendering, directory, self.revisions);
        for url in &origin.assumed_urls {
            comparison.assumptions.push(format!("{url} is this repository, although no remote has that URL."));
        }
        comparison.assumptions.extend(describe_crd_assumption(&comparison));
        Ok(RenderOutcome::Cluster(Box::new(comparison)))
    }

    /// Runs flate on both revisions, and stores the results in `renderings`. Returns the directories to render instead, if
    /// `directory` is not that of one cluster.
    fn render_flux(
        &self,
        directory: &Path,
        resources: &[Vec<DiscoveredResource>; 2],
        renderings: &mut [Rendering; 2],
    ) -> Result<Option<Vec<PathBuf>>> {
        for (((title, snapshot), discovered), rendering) in
            self.list_snapshots().into_iter().zip(resources).zip(renderings)
        {
            if discovered.is_empty() {
                continue;
            }
            self.repository.initialize_copy(&snapshot.root)?;
            let flate = &Flate { snapshot, directory, cache_directory: self.cache_directory };
            let build_error =
                |error: anyhow::Error| anyhow!("in {title}, {}", snapshot.remove_root(&format!("{error:#}")));
            match flate.run_build().map_err(build_error)? {
                BuildOutput::Objects { objects, failures } => {
                    let renderer = FluxRenderer { flate, discovered, remote_urls: &self.repository.remote_urls };
                    *rendering = renderer.build_rendering(objects, failures).map_err(build_error)?;
                }
                BuildOutput::Clusters(names) => {
                    let mut directories: Vec<PathBuf> = Vec::new();
                    for name in names {
                        let cluster_directory = snapshot.resolve_path(Path::new(""), &name)?;
                        ensure!(
                            cluster_directory != directory
                                && cluster_directory.starts_with(directory)
                                && snapshot.has_directory(&cluster_directory),
                            "flate finds several clusters; give the directory of each with --path"
                        );
                        directories.push(cluster_directory);
                    }
                    return Ok(Some(directories));
                }
                // The repository's root also has files that Flux does not apply, such as those for the bootstrap.
                BuildOutput::InvalidEntry(error) => {
                    let common_directory = find_common_directory(resources);
                    if directory != Path::new("") || common_directory == directory {
                        return Err(build_error(error));
                    }
                    return Ok(Some(vec![common_directory]));
                }
            }
        }
        Ok(None)
    }
}

/// Returns the deepest directory that contains the files of all `resources`.
fn find_common_directory(resources: &[Vec<DiscoveredResource>; 2]) -> PathBuf {
    let files: Vec<&PathBuf> = resources.iter().flatten().map(|resource| &resource.file).collect();
    let mut directories = files.first().into_iter().flat_map(|file| file.ancestors().skip(1));
    let directory = directories.find(|directory| files.iter().all(|file| file.starts_with(directory)));
    directory.map(Path::to_owned).unwrap_or_default()
}

/// Returns the assumption to report if a HelmRelease whose chart is not in the repository no longer renders a CRD.
fn describe_crd_assumption(Comparison { base, head, .. }: &Comparison) -> Option<String> {
    for (id, owner) in &base.owners {
        if owner.resource.kind != "HelmRelease" || !owner.source_files.chart_directories.is_empty() {
            continue;
        }
        let head_objects = head.owners.get(id).map_or(&[][..], |owner| &owner.objects);
        let mut crds = owner.objects.iter().filter(|object| object.name.has_kind(Crd::KIND));
        if crds.any(|crd| head_objects.iter().all(|object| object.name != crd.name)) {
            return Some(format!(
                "The CRDs of {} are templates. Helm retains those in a chart's crds/, which flate does not mark.",
                owner.resource
            ));
        }
    }
    None
}
