//! Describes each group of deletes as a [`ChangeSet`], and evaluates it. Controllers retry, so a delete that is denied only
//! because another has not happened yet eventually succeeds.

use ownership_guard::{ChangeSet, EvaluationResult, ObjectName, ObjectSnapshot, Write, evaluate_change_sets};

use super::context::CheckContext;
use super::delete_plan::{DeleteGroup, HelmSecret};
use super::results::CheckResults;

/// The maximum number of attempts for one group. Each unblocks one more level of dependencies, and such chains are short.
const MAX_ATTEMPTS: usize = 5;

/// The result of one attempt to delete a [`DeleteGroup`].
struct GroupEvaluation {
    /// One result for each of the group's objects.
    deletes: Vec<EvaluationResult>,
    /// The result of creating the group's pending release Secret.
    release_secret: Option<EvaluationResult>,
}

impl GroupEvaluation {
    fn is_denied(&self) -> bool {
        self.deletes.iter().chain(&self.release_secret).any(EvaluationResult::is_denied)
    }
}

/// Evaluates `groups`, and adds the findings of each group's last attempt to `results`. `list_cascade` returns all objects
/// that are deleted with the given ones, including those.
pub fn evaluate_deletes(
    context: &CheckContext<'_>,
    groups: &[DeleteGroup<'_>],
    list_cascade: &dyn Fn(&[&ObjectSnapshot]) -> Vec<ObjectName>,
    results: &mut CheckResults,
) {
    let mut pending: Vec<&DeleteGroup<'_>> = groups.iter().collect();
    for attempt in 1..=MAX_ATTEMPTS {
        let evaluations = evaluate_groups(context, &pending).into_iter();
        let (mut denied, mut finished): (Vec<_>, Vec<_>) =
            evaluations.partition(|(_, evaluation)| evaluation.is_denied());
        let deleted: Vec<&ObjectSnapshot> = finished.iter().flat_map(|(group, _)| &group.objects).collect();
        if deleted.is_empty() || attempt == MAX_ATTEMPTS {
            finished.append(&mut denied);
        } else if !denied.is_empty() {
            for name in list_cascade(&deleted) {
                context.simulated_cluster.remove(name);
            }
        }
        for (group, evaluation) in finished {
            report_group(group, &evaluation, results);
        }
        pending = denied.into_iter().map(|(group, _)| group).collect();
    }
}

fn report_group(group: &DeleteGroup<'_>, evaluation: &GroupEvaluation, results: &mut CheckResults) {
    for (object, result) in group.objects.iter().zip(&evaluation.deletes) {
        let mut findings = results.collect_findings(object.name(), result);
        // Each delete of a denied uninstall repeats the findings on the objects that block it.
        findings.retain(|finding| finding.object() == object.name());
        results.findings.extend(findings);
    }
    if let Some(result) = &evaluation.release_secret {
        results.merge_release_findings(result, &group.objects);
    }
}

/// Evaluates one attempt of each of `groups`. A resolver lists the whole cluster, so one is shared by all groups that need
/// the same release Secrets or cannot affect each other.
fn evaluate_groups<'g, 'a>(
    context: &CheckContext<'_>,
    groups: &[&'g DeleteGroup<'a>],
) -> Vec<(&'g DeleteGroup<'a>, GroupEvaluation)> {
    let mut without_helm: Vec<&DeleteGroup<'_>> = Vec::new();
    let mut independent_upgrades: Vec<&DeleteGroup<'_>> = Vec::new();
    let mut batches: Vec<Vec<&DeleteGroup<'_>>> = Vec::new();
    for &group in groups {
        match &group.release_secret {
            None => without_helm.push(group),
            Some(HelmSecret::Pending { release, adopts_objects: false, .. })
                if group.objects.iter().all(|object| release.list_missing_metadata(&object.to_object()).is_empty()) =>
            {
                independent_upgrades.push(group);
            }
            Some(_) => batches.push(vec![group]),
        }
    }
    let mut evaluations: Vec<(&DeleteGroup<'_>, GroupEvaluation)> = Vec::new();
    for batch in [without_helm, independent_upgrades].into_iter().chain(batches) {
        evaluations.extend(batch.iter().copied().zip(evaluate_batch(context, &batch)));
    }
    evaluations
}

/// Evaluates the deletes and the pending release Secret of each of `groups`, as if they ran concurrently.
fn evaluate_batch(context: &CheckContext<'_>, groups: &[&DeleteGroup<'_>]) -> Vec<GroupEvaluation> {
    let mut active_secrets: Vec<&ObjectSnapshot> = Vec::new();
    let mut updated_names: Vec<&ObjectName> = Vec::new();
    for group in groups {
        if let Some(HelmSecret::Pending { secret, .. } | HelmSecret::Uninstalling(secret)) = &group.release_secret
            && !group.objects.is_empty()
        {
            active_secrets.push(secret);
        }
        if let Some(HelmSecret::Pending { updated_objects, .. }) = &group.release_secret {
            updated_names.extend(updated_objects);
        }
    }
    let cluster = context.simulated_cluster;
    let mut delete_sets: Vec<ChangeSet<'_>> = Vec::new();
    let mut secret_sets: Vec<ChangeSet<'_>> = Vec::new();
    for group in groups {
        let deletes = group.objects.iter().map(|object| Write::Request { old: Some(object.to_object()), new: None });
        let changes = ChangeSet::from_manifests(group.requester.clone(), deletes.collect());
        delete_sets.push(changes.with_prune(group.prune.as_deref()));
        let mut creates: Vec<Write<'_>> = Vec::new();
        if let Some(HelmSecret::Pending { secret, .. }) = &group.release_secret {
            creates.push(Write::Request { old: None, new: Some(secret.to_object()) });
        }
        secret_sets.push(ChangeSet::from_manifests(group.requester.clone(), creates));
    }
    let delete_results = cluster
        .run_with_release_secrets(&active_secrets, || evaluate_change_sets(&delete_sets, &context.create_resolver()));
    // Helm creates the Secret before it updates any object, and the rules compare its manifest with the stored objects.
    let secret_results =
        cluster.run_before_updates(&updated_names, || evaluate_change_sets(&secret_sets, &context.create_resolver()));
    let results = delete_results.into_iter().zip(secret_results);
    results.map(|(deletes, mut creates)| GroupEvaluation { deletes, release_secret: creates.pop() }).collect()
}
