//! The paths on the command line, each with the owner of its manifests.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ownership_guard::text::format_name_list;
use ownership_guard::{OwnershipClaim, Settings, ToolDefinition, helm};

use crate::input::{format_path, is_stdin};

/// One argument of `-f` or `--base`.
pub struct ManifestInput<'a> {
    pub path: PathBuf,
    pub owner: OwnerSpec<'a>,
}

/// How the command line names the owner of some manifests.
#[derive(Clone)]
pub enum OwnerSpec<'a> {
    /// No owner is named. The ownership labels and annotations of each manifest may name one.
    Unspecified,
    Owner(OwnershipClaim<'a>),
    /// Each file contains the manifests of one owner of this tool, and is named after it.
    ByFile(&'a ToolDefinition<'a>),
}

/// Returns whether `check` can predict what `tool` deletes when a manifest is removed.
pub fn has_predictable_prunes(tool: &ToolDefinition<'_>) -> bool {
    tool.tool == helm::TOOL || tool.deletes.is_some() && (tool.has_object_inventory() || tool.drives_helm())
}

impl<'a> OwnerSpec<'a> {
    /// Parses `text`, which is an owner id or the name of a tool.
    pub fn parse(text: &str, settings: &Settings<'a>) -> Result<Self> {
        if let Some(claim) = OwnershipClaim::from_owner_id(text, settings)
            && has_predictable_prunes(claim.definition)
        {
            let component_count = claim.identity.split('/').filter(|component| !component.is_empty()).count();
            let is_complete = !has_namespace(claim.definition) || component_count == 2;
            ensure!(is_complete, "{text}: expected {}:NAMESPACE/NAME", claim.definition.tool);
            return Ok(OwnerSpec::Owner(claim));
        }
        let supported_tools: Vec<&ToolDefinition<'a>> =
            settings.list_tools().filter(|tool| has_predictable_prunes(tool)).collect();
        if let Some(tool) = supported_tools.iter().find(|tool| tool.tool == text) {
            return Ok(OwnerSpec::ByFile(tool));
        }
        let tools = format_name_list(supported_tools.iter().map(|tool| tool.tool), 20);
        bail!("{text} is not an owner whose prunes can be predicted, such as argocd:web. The tools are {tools}")
    }
}

/// Returns whether the owner ids of `tool` contain a namespace.
fn has_namespace(tool: &ToolDefinition<'_>) -> bool {
    tool.identity.iter().any(|template| template.contains("}/{"))
}

impl<'a> ManifestInput<'a> {
    /// Parses `argument`, which is `PATH` or `OWNER=PATH`. An existing path is never split at `=`.
    pub fn parse(argument: &Path, default_owner: &OwnerSpec<'a>, settings: &Settings<'a>) -> Result<Self> {
        if let Some((owner, path)) = argument.to_str().and_then(|text| text.split_once('='))
            && settings.list_tools().any(|tool| owner.split(':').next() == Some(tool.tool))
            && !argument.exists()
        {
            return Ok(ManifestInput { path: path.into(), owner: OwnerSpec::parse(owner, settings)? });
        }
        Ok(ManifestInput { path: argument.into(), owner: default_owner.clone() })
    }

    /// Returns the id of the owner of `file`, which is under `self.path`. The id is empty if no owner is named.
    pub fn get_owner_id(&self, file: &Path) -> Result<String> {
        let tool = match &self.owner {
            OwnerSpec::Unspecified => return Ok(String::new()),
            OwnerSpec::Owner(claim) => return Ok(claim.id.clone()),
            OwnerSpec::ByFile(tool) => tool,
        };
        let (component_count, expected_pattern) =
            if has_namespace(tool) || !tool.has_markers() { (2, "NAMESPACE/NAME") } else { (1, "NAME") };
        let relative_path = if file == self.path { file } else { file.strip_prefix(&self.path)? }.with_extension("");
        let components: Vec<_> = relative_path.iter().map(|component| component.to_string_lossy()).collect();
        ensure!(
            components.len() >= component_count && !is_stdin(file),
            "{}: expected a file {expected_pattern}.yaml for each {}, or one owner's whole id",
            format_path(file),
            tool.title
        );
        Ok(format!("{}:{}", tool.tool, components[components.len() - component_count..].join("/")))
    }
}
