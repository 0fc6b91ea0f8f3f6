//! Temporary copies of the two revisions. Renderers run in these, so they cannot modify the working tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use walkdir::WalkDir;

use super::git::Repository;
use crate::input::{self, format_path};

/// A copy of one revision. All paths in its interface are relative to `root`, and the empty path is `root` itself.
pub struct Snapshot {
    pub root: PathBuf,
    /// The regular files and the symbolic links, as they were before any renderer ran.
    files: BTreeSet<PathBuf>,
    /// The resolved target of each symbolic link. All are inside `root`.
    link_targets: BTreeMap<PathBuf, PathBuf>,
    /// The symbolic links that pointed outside `root` and were removed, each with its unresolved target.
    external_links: BTreeMap<PathBuf, PathBuf>,
}

/// The base and the head of a change.
pub struct Revisions {
    pub base: Snapshot,
    pub head: Snapshot,
    /// The files that were added, modified or removed, and the symbolic links that lead to one.
    pub changed_files: BTreeSet<PathBuf>,
}

impl Revisions {
    /// Copies `base_commit` and the working tree of `repository` into the existing `directory`.
    pub fn create(repository: &Repository, base_commit: &str, directory: &Path) -> Result<Self> {
        let [base_root, head_root] = ["base", "head"].map(|name| directory.join(name));
        fs::create_dir(&base_root)?;
        fs::create_dir(&head_root)?;
        repository.export_commit(base_commit, &base_root, &directory.join("index"))?;
        copy_working_tree(repository, &head_root)?;
        let base = Snapshot::from_directory(&base_root)?;
        let head = Snapshot::from_directory(&head_root)?;
        for (link, target) in &head.external_links {
            ensure!(
                base.external_links.get(link) == Some(target),
                "{} is a symbolic link to a path outside the repository",
                format_path(link)
            );
        }
        let changed_files = list_changed_files(&base, &head)?;
        Ok(Revisions { base, head, changed_files })
    }
}

/// Copies the files of the working tree to `destination`. It copies a symbolic link itself, and never follows one.
fn copy_working_tree(repository: &Repository, destination: &Path) -> Result<()> {
    let mut created_directory: Option<PathBuf> = None;
    for file in BTreeSet::from_iter(repository.list_working_files()?) {
        let source = repository.root.join(&file);
        let Ok(metadata) = source.symlink_metadata() else { continue };
        let directory = file.parent().unwrap_or(Path::new(""));
        if created_directory.as_deref() != Some(directory) {
            // The index still lists the files of a directory that has been replaced by a symbolic link.
            let source_directory = repository.root.join(directory);
            if source_directory.canonicalize()? != source_directory {
                continue;
            }
            fs::create_dir_all(destination.join(directory))?;
            created_directory = Some(directory.to_owned());
        }
        if metadata.is_symlink() {
            copy_link(&source, &destination.join(&file)).with_context(|| format_path(&file))?;
        } else if metadata.is_file() {
            fs::copy(&source, destination.join(&file)).with_context(|| format_path(&file))?;
        }
    }
    Ok(())
}

fn copy_link(source: &Path, destination: &Path) -> io::Result<()> {
    let target = fs::read_link(source)?;
    #[cfg(windows)]
    return match source.is_dir() {
        true => std::os::windows::fs::symlink_dir(target, destination),
        false => std::os::windows::fs::symlink_file(target, destination),
    };
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, destination)
}

fn list_changed_files(base: &Snapshot, head: &Snapshot) -> Result<BTreeSet<PathBuf>> {
    let mut changed_files: BTreeSet<PathBuf> = base.files.symmetric_difference(&head.files).cloned().collect();
    for file in base.files.intersection(&head.files) {
        let is_changed = match (base.link_targets.get(file), head.link_targets.get(file)) {
            (None, None) => fs::read(base.root.join(file))? != fs::read(head.root.join(file))?,
            (base_target, head_target) => base_target != head_target,
        };
        if is_changed {
            changed_files.insert(file.clone());
        }
    }
    // A linked directory may contain another link.
    loop {
        let previous_count = changed_files.len();
        for (link, target) in &head.link_targets {
            if iter_paths_under(&changed_files, target).next().is_some() {
                changed_files.insert(link.clone());
            }
        }
        if changed_files.len() == previous_count {
            return Ok(changed_files);
        }
    }
}

/// Returns the elements of `paths` that are `prefix` or are under it.
pub fn iter_paths_under<'p>(paths: &'p BTreeSet<PathBuf>, prefix: &'p Path) -> impl Iterator<Item = &'p PathBuf> {
    let following = paths.range::<Path, _>((Bound::Included(prefix), Bound::Unbounded));
    following.take_while(move |path| path.starts_with(prefix))
}

/// Returns `path` with `/` as its separator, as Git and Argo CD write it. The root of the repository is `.`.
pub fn format_relative_path(path: &Path) -> String {
    let components: Vec<_> = path.iter().map(|component| component.to_string_lossy()).collect();
    if components.is_empty() { ".".into() } else { components.join("/") }
}

/// Returns `directory` joined with `path`, without `.` and `..`. It is `None` if `path` is absolute or leaves the root.
fn join_lexically(directory: &Path, path: &Path) -> Option<PathBuf> {
    let mut joined = directory.to_owned();
    for component in path.components() {
        match component {
            Component::Normal(name) => joined.push(name),
            Component::CurDir => {}
            Component::ParentDir if joined.pop() => {}
            _ => return None,
        }
    }
    Some(joined)
}

impl Snapshot {
    /// Indexes the files in `directory`, and removes each symbolic link that does not resolve to a path inside it.
    pub fn from_directory(directory: &Path) -> Result<Self> {
        let root = directory.canonicalize()?;
        let mut files: BTreeSet<PathBuf> = BTreeSet::new();
        let mut link_targets: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        let mut external_links: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        let mut unusable_links: Vec<PathBuf> = Vec::new();
        for entry in WalkDir::new(&root) {
            let entry = entry?;
            let file = entry.path().strip_prefix(&root)?.to_owned();
            if entry.path_is_symlink() {
                let resolved = entry.path().canonicalize();
                let Some(target) = resolved.as_ref().ok().and_then(|target| target.strip_prefix(&root).ok()) else {
                    let target = fs::read_link(entry.path())?;
                    if resolved.is_ok() || join_lexically(file.parent().unwrap_or(&file), &target).is_none() {
                        external_links.insert(file, target);
                    }
                    unusable_links.push(entry.into_path());
                    continue;
                };
                link_targets.insert(file.clone(), target.to_owned());
            }
            if !entry.file_type().is_dir() {
                files.insert(file);
            }
        }
        for link in unusable_links {
            fs::remove_file(link)?;
        }
        Ok(Snapshot { root, files, link_targets, external_links })
    }

    /// Returns the path that `path` denotes in `directory`, with symbolic links resolved. It need not exist. Fails if it
    /// is outside the repository.
    pub fn resolve_path(&self, directory: &Path, path: &str) -> Result<PathBuf> {
        let Some(joined) = join_lexically(directory, Path::new(path)) else {
            bail!("the path {path} in {} is outside the repository", format_relative_path(directory))
        };
        if let Some(link) = joined.ancestors().find(|ancestor| self.external_links.contains_key(*ancestor)) {
            bail!("{} is a symbolic link to a path outside the repository", format_path(link));
        }
        if !joined.ancestors().any(|ancestor| self.link_targets.contains_key(ancestor)) {
            return Ok(joined);
        }
        match self.root.join(&joined).canonicalize() {
            Ok(resolved) => Ok(resolved.strip_prefix(&self.root)?.to_owned()),
            Err(_) => Ok(joined),
        }
    }

    /// Returns the files under the directory `path` at any depth, or `path` itself if it is a file.
    pub fn iter_files<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        iter_paths_under(&self.files, path)
    }

    /// Returns the files under `path` that have the extension of YAML or JSON.
    pub fn iter_manifest_files<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        self.iter_files(path).filter(|file| has_manifest_extension(file))
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.contains(path)
    }

    /// Returns whether `path` is a directory. As in Git, a directory exists only if it contains a file.
    pub fn has_directory(&self, path: &Path) -> bool {
        self.iter_files(path).any(|file| file != path)
    }

    /// Returns whether `file` is under the `templates` directory of a Helm chart.
    pub fn is_chart_template(&self, file: &Path) -> bool {
        file.ancestors().any(|path| path.ends_with("templates") && self.has_file(&path.with_file_name("Chart.yaml")))
    }

    /// Returns the content of `file` for a search for ASCII text, which avoids parsing most files.
    pub fn read_search_text(&self, file: &Path) -> String {
        let mut bytes = fs::read(self.root.join(file)).unwrap_or_default();
        // Without its NUL bytes, ASCII text in UTF-16 is ASCII text.
        if bytes.contains(&0) {
            bytes.retain(|byte| *byte != 0);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Returns whether `file` has the keys of a Kubernetes manifest. Argo CD applies the same test.
    pub fn resembles_manifest(&self, file: &Path) -> bool {
        let text = self.read_search_text(file);
        ["apiVersion", "kind", "metadata"].iter().all(|key| text.contains(key))
    }

    /// Returns the first document of the YAML or JSON `file`, or null if it has none.
    pub fn read_document(&self, file: &Path) -> Result<Value> {
        Ok(input::read_list(&self.root.join(file))?.into_iter().next().unwrap_or_default())
    }

    /// Returns `message` with the paths in this snapshot made relative to the repository.
    pub fn remove_root(&self, message: &str) -> String {
        let root = self.root.display().to_string();
        message.replace(&format!("{root}{}", std::path::MAIN_SEPARATOR), "").replace(&root, ".")
    }
}

pub fn has_manifest_extension(file: &Path) -> bool {
    file.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
}
