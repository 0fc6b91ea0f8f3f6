//! Searches the files of a revision for the resources of Flux and Argo CD.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ownership_guard::kubernetes::split_api_version;
use serde_json::Value;

use super::json_fields::get_text;
use super::snapshot::Snapshot;
use crate::input;

/// A resource as it is written in a file, before any renderer has changed it.
pub struct DiscoveredResource {
    pub file: PathBuf,
    pub resource: Value,
}

/// Returns the resources under `directory` that have one of `kinds`, each an API group and a kind. Hidden directories and
/// chart templates are not searched. Fails if one of `changed_files` may have such a resource but cannot be parsed.
pub fn discover_resources(
    snapshot: &Snapshot,
    directory: &Path,
    kinds: &[(&str, &str)],
    changed_files: &BTreeSet<PathBuf>,
) -> Result<Vec<DiscoveredResource>> {
    let mut resources: Vec<DiscoveredResource> = Vec::new();
    for file in snapshot.iter_manifest_files(directory) {
        let is_hidden = file.strip_prefix(directory)?.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_hidden || snapshot.is_chart_template(file) {
            continue;
        }
        let text = snapshot.read_search_text(file);
        if !kinds.iter().any(|(group, kind)| text.contains(&format!("{group}/v")) && text.contains(kind)) {
            continue;
        }
        let documents = match input::read_list(&snapshot.root.join(file)) {
            Ok(documents) => documents,
            Err(error) if changed_files.contains(file) => {
                return Err(anyhow!(snapshot.remove_root(&error.to_string())));
            }
            Err(_) => continue,
        };
        for resource in documents {
            let (group, _) = split_api_version(get_text(&resource["apiVersion"]));
            if kinds.contains(&(group, get_text(&resource["kind"]))) && resource["metadata"]["name"].is_string() {
                resources.push(DiscoveredResource { file: file.clone(), resource });
            }
        }
    }
    Ok(resources)
}
