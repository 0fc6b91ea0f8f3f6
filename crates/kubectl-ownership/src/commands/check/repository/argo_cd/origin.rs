//! Decides whether a source's `repoURL` and revision denote the files that are being checked.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::commands::check::repository::git::{Repository, normalize_url};
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::rendering::UnsupportedSource;
use crate::commands::check::repository::snapshot::Snapshot;

const DEFAULT_BRANCHES: [&str; 4] = ["", "HEAD", "main", "master"];

/// The names by which Argo CD refers to this repository, and to the branch that the change is merged into.
pub struct Origin {
    /// The normalized URLs.
    urls: BTreeSet<String>,
    base_branch: String,
    /// The URLs that match no remote, but are assumed to denote this repository.
    pub assumed_urls: BTreeSet<String>,
}

impl Origin {
    /// `resources` are the Applications and ApplicationSets in the files of `snapshots`. If none of them refers to a
    /// remote of `repository`, as in a fork, a URL denotes this repository if a path that is given with it exists here.
    pub fn new(repository: &Repository, base_ref: &str, resources: &[&Value], snapshots: [&Snapshot; 2]) -> Self {
        let mut urls: BTreeSet<String> = repository.remote_urls.iter().map(|url| normalize_url(url)).collect();
        let mut references: Vec<(&str, &str)> = Vec::new();
        for resource in resources {
            collect_path_references(&resource["spec"], &mut references);
        }
        let mut assumed_urls: BTreeSet<String> = BTreeSet::new();
        if !references.iter().any(|(url, _)| urls.contains(&normalize_url(url))) {
            for (url, path) in references {
                let has_path = |snapshot: &&Snapshot| {
                    let path = snapshot.resolve_path(Path::new(""), get_literal_prefix(path));
                    path.is_ok_and(|path| snapshot.iter_files(&path).next().is_some())
                };
                if !path.starts_with("{{") && snapshots.iter().any(has_path) {
                    assumed_urls.insert(normalize_url(url));
                }
            }
            urls.extend(assumed_urls.iter().cloned());
        }
        let prefixes = ["refs/heads/", "refs/remotes/", "origin/", "upstream/"];
        let base_branch = prefixes.iter().fold(base_ref, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        Origin { urls, base_branch: base_branch.to_owned(), assumed_urls }
    }

    /// Fails with [`UnsupportedSource`] unless `revision` of the repository at `url` will contain the change.
    pub fn check_source(&self, url: &str, revision: &str) -> Result<()> {
        if !self.urls.contains(&normalize_url(url)) {
            bail!(UnsupportedSource(format!("its source is another repository, {}", normalize_url(url))));
        }
        let branch = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        if branch != self.base_branch && !DEFAULT_BRANCHES.contains(&branch) {
            bail!(UnsupportedSource(format!("its source is the revision {revision}, which is not the base branch")));
        }
        Ok(())
    }

    /// Returns the paths in this repository that `resource`, which cannot be rendered, may read.
    pub fn list_possible_paths<'v>(&self, resource: &'v Value) -> Vec<&'v str> {
        let spec = &resource["spec"];
        let mut generator_references: Vec<(&str, &str)> = Vec::new();
        collect_path_references(&spec["generators"], &mut generator_references);
        let mut references: Vec<(&str, &str)> = Vec::new();
        collect_path_references(spec, &mut references);
        let mut paths: Vec<&str> = Vec::new();
        for (url, path) in references {
            let prefix = get_literal_prefix(path);
            let is_generated = path.starts_with("{{") && !generator_references.is_empty();
            // Another URL may be a mirror, unless the only evidence is that both repositories have a root.
            let may_be_local =
                url.contains("{{") || self.urls.contains(&normalize_url(url)) || !["", ".", "./"].contains(&prefix);
            if may_be_local && !is_generated {
                paths.push(prefix);
            }
        }
        paths
    }
}

/// Appends each `repoURL` in `value`, at any depth, with each path or pattern in that repository.
fn collect_path_references<'v>(value: &'v Value, references: &mut Vec<(&'v str, &'v str)>) {
    if let Some(url) = value["repoURL"].as_str() {
        let patterns = get_items(&value["directories"]).iter().chain(get_items(&value["files"]));
        references.extend(patterns.map(|pattern| (url, get_text(&pattern["path"]))));
        references.extend(value["path"].as_str().map(|path| (url, path)));
    }
    let sources = get_items(&value["sources"]);
    for entry in sources.iter().flat_map(|source| get_items(&source["helm"]["valueFiles"])) {
        if let Some((name, path)) = get_text(entry).strip_prefix('$').and_then(|entry| entry.split_once('/'))
            && let Some(source) = sources.iter().find(|source| source["ref"] == name)
        {
            references.push((get_text(&source["repoURL"]), path));
        }
    }
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    for child in members.chain(get_items(value)) {
        collect_path_references(child, references);
    }
}

/// Returns the leading segments of the path `pattern` that contain neither a wildcard nor a template tag.
pub fn get_literal_prefix(pattern: &str) -> &str {
    match pattern.find(['*', '?', '[', '{', '$']) {
        Some(index) => pattern[..index].rsplit_once('/').unwrap_or_default().0,
        None => pattern,
    }
}
