//! Rules on the ownership labels and annotations of deployment tools.

pub mod foreign_edit;
pub mod foreign_write;
pub mod gitops_move;
pub mod helm_disowned;
pub mod helm_markers_missing;
pub mod helm_markers_removed;
pub mod takeover;

use crate::definitions::ToolDefinition;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::settings::Settings;

const HELM_OWNERSHIP_ERROR: &str = "the release's next install or upgrade can fail with \"invalid ownership metadata\"";

/// Returns the updates that can change an ownership claim.
pub fn list_claim_changes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let keys = settings.list_tools().flat_map(ToolDefinition::list_marker_keys);
    keys.map(|key| WriteSelector::new(Operation::Update, [MatchPredicate::MarkerChanges(key)])).collect()
}
