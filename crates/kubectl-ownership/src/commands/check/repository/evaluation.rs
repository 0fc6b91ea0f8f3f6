//! Evaluates the change between two renderings of one cluster.

use std::path::Path;

use anyhow::{Context, Result};
use ownership_guard::{Object, ObjectName};

use super::locations::SourceLocator;
use super::rendering::{OwnerRole, Rendering};
use super::snapshot::{Revisions, format_relative_path};
use crate::commands::check::base_comparison::check_against_base;
use crate::commands::check::change_summary::ChangeSummary;
use crate::commands::check::context::CheckOptions;
use crate::commands::check::manifests::{Manifests, OwnerSource};
use crate::findings::PolicyContext;
use crate::input::{ChartFile, FileLocation, InputObject};
use crate::output::Report;

pub struct ChangeEvaluator<'a> {
    pub revisions: &'a Revisions,
    pub policy: &'a PolicyContext<'a>,
    pub options: &'a CheckOptions<'a>,
    /// The id of the owner of the objects that have none, from `--owner`. It may be empty.
    pub default_owner: &'a str,
    /// Whether ownership labels and annotations name the owners, as in the output of `--render`.
    pub uses_markers: bool,
}

impl ChangeEvaluator<'_> {
    /// Checks the change from `base` to `head`, the renderings of the cluster in `directory`.
    pub fn evaluate_change(&self, [base, head]: &[Rendering; 2], directory: &Path) -> Result<Report<ChangeSummary>> {
        let base_locator = SourceLocator::new(&self.revisions.base, base, directory);
        let head_locator = SourceLocator::new(&self.revisions.head, head, directory);
        let find_location =
            |name: &ObjectName| head_locator.find_location(name).or_else(|| base_locator.find_location(name));
        let options = CheckOptions { find_source_location: Some(&find_location), ..*self.options };
        let base_manifests = self.build_manifests(base, true)?;
        let head_manifests = self.build_manifests(head, false)?;
        let mut report = check_against_base(base_manifests, &head_manifests, self.policy, &options)?;

        // A code host shows only the findings that have a file, and annotates only the files that still exist.
        let first_changed_file = self.revisions.changed_files.first().map(|file| format_relative_path(file));
        for finding in &mut report.findings {
            let consent_location = finding
                .consent
                .as_ref()
                .and_then(|consent| Some(FileLocation { file: consent.file.as_deref()?.into(), line: consent.line? }));
            finding.origin = head_locator
                .find_location(finding.object())
                .or(consent_location)
                .or_else(|| base_locator.find_location(finding.object()))
                .or_else(|| Some(FileLocation { file: first_changed_file.as_deref()?.into(), line: 1 }));
        }
        Ok(report)
    }

    fn build_manifests(&self, rendering: &Rendering, is_base: bool) -> Result<Manifests> {
        let mut manifests = Manifests::default();
        manifests.has_generated_owners = !self.uses_markers;
        // An owner that has no objects left prunes all that it had.
        let group = manifests.owners.entry(self.default_owner.to_owned()).or_default();
        if !self.default_owner.is_empty() {
            group.owner_source = OwnerSource::Id;
        }
        for (id, _) in rendering.owners.iter().filter(|(_, owner)| owner.role == OwnerRole::Applier) {
            manifests.owners.entry(id.clone()).or_default().owner_source = OwnerSource::FileName;
        }
        for (id, rendered) in rendering.iter_objects() {
            let id = id.filter(|id| rendering.owners[*id].role == OwnerRole::Applier).unwrap_or(self.default_owner);
            let mut chart_file = ChartFile::default();
            chart_file.path = rendered.chart_path.as_str().into();
            let object = Object::parse(&rendered.json)?;
            manifests
                .add_object(InputObject::from_object(&object, chart_file), id)
                .with_context(|| rendered.name.to_string())?;
        }
        let has_marker_owners = self.uses_markers && self.options.release.is_none();
        manifests.group_by_owner(has_marker_owners.then_some(self.policy.tool_settings), is_base);
        Ok(manifests)
    }
}
