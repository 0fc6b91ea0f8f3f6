//! Searches for the Helm operation that deletes another owner's object. Many of the releases that appear to be in
//! progress may have been stuck for days, so the candidates are ranked.

use std::cmp::Reverse;

use crate::changeset::object_change::ObjectChange;
use crate::model::helm::ReleaseSecretMetadata;
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::helm_operation::HelmOperation;
use crate::ownership::release_secrets::filter_latest_revisions;
use crate::util::limits;

/// The usual maximum number of gets for one candidate.
const GETS_PER_CANDIDATE: usize = 2;

/// Scores a release. A higher score means that its operation is more likely to be in progress.
type ScoreFunction<'f> = &'f dyn Fn(&ReleaseSecretMetadata) -> Option<i64>;

/// Returns the releases other than `owner` that are listed as in progress or failed, most likely first.
pub fn list_candidates(change: &ObjectChange<'_>, owner: &OwnershipClaim<'_>) -> Vec<ReleaseSecretMetadata> {
    let release_secrets = &change.resolver.release_secrets;
    let is_other =
        |labels: &ReleaseSecretMetadata| ["helm:", &labels.namespace, "/", &labels.release_name].concat() != owner.id;
    if !release_secrets.may_have_unsettled(&is_other) {
        return Vec::new();
    }
    // Only this list shows whether a later revision has settled the release.
    let current = release_secrets.list_current().into_option().unwrap_or_default();
    let candidates =
        filter_latest_revisions(&current).filter(|labels| labels.may_delete_objects() && is_other(labels)).collect();
    rank_candidates(change, candidates).into_iter().cloned().collect()
}

/// Returns the first operation of `candidates` that satisfies `predicate`. Candidates that have not changed recently
/// share a limited number of lookups.
pub fn find_operation(
    change: &ObjectChange<'_>,
    candidates: &[ReleaseSecretMetadata],
    predicate: &dyn Fn(&HelmOperation) -> bool,
) -> Option<HelmOperation> {
    let may_exceed_budget = candidates.len() * GETS_PER_CANDIDATE > limits::MAX_STUCK_RELEASE_LOOKUPS;
    let reserved_lookups = change.lookups.get_remaining_budget().saturating_sub(limits::MAX_STUCK_RELEASE_LOOKUPS);
    for (index, candidate) in candidates.iter().enumerate() {
        let is_recent = candidate.is_recent(change.lookups.now);
        let is_within_budget =
            !may_exceed_budget || change.lookups.get_remaining_budget() >= reserved_lookups + GETS_PER_CANDIDATE;
        if is_within_budget || is_recent && index < limits::MAX_ACTIVE_RELEASES {
            if let Some(operation) = get_current_operation(change, candidate).filter(predicate) {
                return Some(operation);
            }
        } else if is_recent {
            change.lookups.audit.note_limit("too many releases are being changed to read them all");
        }
    }
    None
}

/// Gets the current operation of the release that the revision `listed` belongs to.
fn get_current_operation(change: &ObjectChange<'_>, listed: &ReleaseSecretMetadata) -> Option<HelmOperation> {
    let release_secrets = &change.resolver.release_secrets;
    let revision = release_secrets.get_revision(listed, listed.revision).into_option()?;
    // Only a rollback starts faster than a list is updated, and it deletes only objects that this revision lists.
    let is_complete = revision.metadata.get_action().is_none() && revision.metadata.status != "failed";
    let may_have_successor = is_complete || revision.find_entry(&change.get_name()).is_some();
    let current =
        if may_have_successor { release_secrets.get_latest_revision(listed).into_option()? } else { revision };
    HelmOperation::from_revision(current, change.resolver)
}

/// Moves the most likely of `candidates` to the front, and retains the order of the rest.
fn rank_candidates<'r>(
    change: &ObjectChange<'_>,
    mut candidates: Vec<&'r ReleaseSecretMetadata>,
) -> Vec<&'r ReleaseSecretMetadata> {
    // Each score can be wrong: clocks differ, and any write increments a resource version. So they are used round-robin.
    let is_same_namespace = |labels: &ReleaseSecretMetadata| labels.namespace == change.object.namespace;
    let score_functions: [ScoreFunction<'_>; 3] =
        [&|labels| labels.resource_version, &|labels| labels.changed_at, &|labels| {
            Some(i64::from(is_same_namespace(labels)))
        }];
    let mut ranked = Vec::new();
    for get_score in score_functions.iter().cycle().take(candidates.len().min(limits::MAX_ACTIVE_RELEASES)) {
        let get_sort_key = |labels: &ReleaseSecretMetadata| {
            let is_in_progress = labels.get_action().is_some();
            (get_score(labels), labels.changed_at, labels.resource_version, is_in_progress, is_same_namespace(labels))
        };
        if let Some((index, _)) = candidates.iter().enumerate().min_by_key(|(_, labels)| Reverse(get_sort_key(labels)))
        {
            ranked.push(candidates.remove(index));
        }
    }
    ranked.extend(candidates);
    ranked
}
