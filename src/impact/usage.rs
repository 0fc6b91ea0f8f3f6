//! The long-lived Namespaces, CRDs and PersistentVolumes of a plan that are still in use.

use super::consent::has_consent;
use super::contents::{ContainedObject, ContentsScanner};
use super::losses::{LossSeverity, confirm_loss, holds_data};
use super::owner_relation::{DeletedOwners, OwnerClassifier, OwnerRelation};
use crate::cascade::cascading_kinds::{NAMESPACES, get_namespace, is_container};
use crate::cascade::plan::{DeletionPlan, DeletionReason, DeletionStep};
use crate::cascade::search::CascadeSearch;
use crate::cascade::volumes::{PERSISTENT_VOLUMES, find_bound_pvc, get_bound_pvc_name};
use crate::cascade::workloads::{get_workload, is_ready_workload};
use crate::changeset::actor::Actor;
use crate::cluster::failed_lookups::{FailedLookup, FailedLookups};
use crate::model::cluster::{ListQuery, LookupResult};
use crate::model::crd::Crd;
use crate::model::helm::HelmAction;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::references::OwnerState;
use crate::util::limits;
use crate::util::text::sanitize_text;

/// What shows that an object is in use.
#[derive(Clone)]
pub enum Usage {
    /// The Namespace contains the Helm release with this title.
    Release(String),
    /// The Namespace contains this ready workload.
    Workload(ObjectName),
    /// The Namespace contains this object of a data kind.
    Data(ObjectName),
    /// The objects of the CRD cannot be listed.
    NotGranted { api_version: String, kind: String },
    /// The PersistentVolume is bound to this PVC.
    BoundPvc(ObjectName),
}

impl Usage {
    /// Returns the usage as the predicate of a sentence about the used object.
    pub fn describe(&self) -> String {
        match self {
            Usage::Release(title) => format!("contains {title}"),
            Usage::Workload(workload) => format!("contains the ready {workload}"),
            Usage::Data(object) => format!("contains the data of {object}"),
            Usage::NotGranted { kind, .. } => format!("may be in use: {} is not granted", sanitize_text(kind)),
            Usage::BoundPvc(pvc) => format!("is bound to {pvc}"),
        }
    }
}

/// An object that a change deletes without consent while it is in use.
#[derive(Clone)]
pub struct UsedObject {
    pub object: ObjectName,
    pub usage: Usage,
    pub severity: LossSeverity,
}

/// The result of a [`UsageSearch`].
#[derive(Default)]
pub struct UsedObjects {
    /// The most severe come first.
    pub objects: Vec<UsedObject>,
    /// The most severe lookup error that may hide a usage.
    pub failed_lookup: Option<FailedLookup>,
    /// Whether the plan has a long-lived CRD or Namespace without consent.
    pub has_container: bool,
}

/// The search for the objects of one plan that are in use.
pub(super) struct UsageSearch<'s, 'a> {
    plan: &'s DeletionPlan,
    search: &'s CascadeSearch<'s, 'a>,
    actor: &'s Actor<'s, 'a>,
    /// Returns the highest severity that the settings allow for an object.
    get_max_severity: &'s dyn Fn(&Object<'_>) -> LossSeverity,
    deleted_owners: DeletedOwners,
    failed_lookups: FailedLookups,
}

impl<'s, 'a> UsageSearch<'s, 'a> {
    pub fn new(
        plan: &'s DeletionPlan,
        search: &'s CascadeSearch<'s, 'a>,
        actor: &'s Actor<'s, 'a>,
        get_max_severity: &'s dyn Fn(&Object<'_>) -> LossSeverity,
    ) -> Self {
        let acting_resource = actor.controller().and_then(|controller| controller.resource.as_ref());
        let deleted_owners = DeletedOwners::from_plan(plan, acting_resource.map(ObjectSnapshot::name));
        UsageSearch { plan, search, actor, get_max_severity, deleted_owners, failed_lookups: FailedLookups::default() }
    }

    pub fn run(&self) -> UsedObjects {
        let mut used = UsedObjects::default();
        let mut mitigated: Vec<UsedObject> = Vec::new();
        for (index, step) in self.plan.steps.iter().enumerate() {
            let name = step.object.name();
            let is_listed = used.objects.iter().chain(&mitigated).any(|found| found.object == *name);
            if !is_container(name) && !name.has_kind(PERSISTENT_VOLUMES.kind)
                || is_listed
                || !self.needs_consent(index, step)
            {
                continue;
            }
            used.has_container |= is_container(name);
            let object = step.object.to_object();
            let max_severity = (self.get_max_severity)(&object);
            if max_severity == LossSeverity::Ignored {
                continue;
            }
            let Some((usage, severity)) = self.find_usage(index, &object) else { continue };
            let found = UsedObject { object: name.clone(), usage, severity: severity.min(max_severity) };
            if found.severity == LossSeverity::Blocking { &mut used.objects } else { &mut mitigated }.push(found);
            if used.objects.len() >= limits::MAX_SCANNED_CONTAINERS_AFTER_DENIAL {
                break;
            }
        }
        used.objects.append(&mut mitigated);
        used.failed_lookup = self.failed_lookups.find_most_severe();
        used
    }

    /// Returns whether the object of `step`, which is at `index`, is long-lived, and is deleted without consent.
    fn needs_consent(&self, index: usize, step: &DeletionStep) -> bool {
        let object = step.object.to_object();
        !step.is_intended
            && step.object.is_observed()
            && self.actor.change.is_long_lived(&object)
            && !self.actor.reverts_creation_of(&object)
            && !has_consent(&self.plan.list_path_objects(index), self.actor)
            && self.plan.get_path_to_root(index).all(|step| self.search.verify_step(step))
    }

    /// Returns the usage of `object`, which is at `index` in the plan, regardless of its age and its own consent.
    pub fn find_usage(&self, index: usize, object: &Object<'_>) -> Option<(Usage, LossSeverity)> {
        if object.has_kind(NAMESPACES.kind) {
            return self.find_namespace_usage(index);
        }
        if let Some(crd) = Crd::from_object(object) {
            if index == 0 && self.is_retired_by_operator(object) {
                return None;
            }
            let api_version = crd.get_api_version();
            let lookups = self.actor.change.lookups;
            let result = lookups.list_objects(&ListQuery::from_kind(&api_version, &crd.kind, &[]));
            let is_not_granted =
                lookups.is_missing_grant(self.failed_lookups.track_optional(&crd.kind, result).get_error()?);
            return is_not_granted
                .then_some((Usage::NotGranted { api_version, kind: crd.kind }, LossSeverity::Blocking));
        }
        if self.actor.is_operator() || self.deleted_owners.contains_object(&get_bound_pvc_name(object)?) {
            return None;
        }
        Some((Usage::BoundPvc(find_pvc_in_use(object, self.actor)?), LossSeverity::Blocking))
    }

    /// Returns whether an operator deletes `crd`, whose controller owner is not known to remain. The delete of that owner
    /// was the decision, and a consent on it may be unreadable.
    fn is_retired_by_operator(&self, crd: &Object<'_>) -> bool {
        let Some(controller) = crd.iter_controller_references().next() else { return false };
        self.actor.is_operator()
            && self.actor.change.resolver.resolve_reference(controller, "").state != OwnerState::Present
    }

    /// Returns the most severe usage of the Namespace at `index` in the plan.
    fn find_namespace_usage(&self, index: usize) -> Option<(Usage, LossSeverity)> {
        let resolver = self.actor.change.resolver;
        let namespace = &self.plan.steps.get(index)?.object;
        let is_by_owner = index > 0 || self.actor.controller().is_some() || self.actor.find_own_operation().is_some();
        let classifier = OwnerClassifier::new(self.plan, index, &self.deleted_owners, &self.failed_lookups, resolver);
        let classifier = is_by_owner.then_some(&classifier);
        let mut most_severe: Option<(Usage, LossSeverity)> = None;
        // Returns whether to continue with the next object.
        let mut visit = |content: &ContainedObject<'a>, find_usage: &dyn Fn() -> Option<Usage>| {
            let severity = (self.get_max_severity)(&content.object.to_object());
            if Some(severity) > most_severe.as_ref().map(|(_, severity)| *severity).or(Some(LossSeverity::Ignored))
                && classifier.is_none_or(|classifier| self.outlives_owner(content, classifier))
                && !has_consent(&[vec![&content.object], self.plan.list_path_objects(index)].concat(), self.actor)
                && let Some(usage) = find_usage()
            {
                most_severe = Some((usage, severity));
            }
            !matches!(most_severe, Some((_, LossSeverity::Blocking)))
        };
        let scanner = ContentsScanner {
            resolver,
            failed_lookups: &self.failed_lookups,
            is_uninstalled_by_plan: &|labels| self.deleted_owners.contains_release(labels),
            is_denial_certain: &|| false,
        };
        let is_complete = scanner.visit_contents(namespace, &mut |content| match content.claims.first() {
            Some(release) if content.is_release => visit(&content, &|| Some(Usage::Release(release.format_title()))),
            _ if is_ready_workload(&content.object.to_object()) => {
                visit(&content, &|| self.confirm_workload(&content.object))
            }
            _ => true,
        });
        if !is_complete {
            return most_severe;
        }
        for (data_index, step) in self.plan.steps.iter().enumerate() {
            let is_content = step.parent_index == Some(index) && step.reason == DeletionReason::Container;
            if !is_content || !holds_data(step, self.actor.change) {
                continue;
            }
            let confirm_data = || {
                let is_lost = confirm_loss(self.plan, data_index, self.search, self.actor) == LossSeverity::Blocking;
                is_lost.then(|| Usage::Data(step.object.name().clone()))
            };
            if !visit(&scanner.attach_claims(step.object.clone()), &confirm_data) {
                break;
            }
        }
        most_severe
    }

    /// Returns whether `content` is not retired together with the Namespace that its owner deletes.
    fn outlives_owner(&self, content: &ContainedObject<'a>, classifier: &OwnerClassifier<'_, 'a>) -> bool {
        let object = content.object.to_object();
        match classifier.classify(content) {
            OwnerRelation::OtherOwner(_) | OwnerRelation::AppliedManually => true,
            // The PVCs of a StatefulSet and the objects of an operator have no claim, and their owner is deleted first.
            OwnerRelation::Unowned => is_ready_workload(&object) && object.owner_references.is_empty(),
            // An upgrade that drops only the Namespace from its chart expects the workloads to keep running.
            OwnerRelation::SameOwner => self.actor.find_own_operation().is_some_and(|operation| {
                operation.activity != HelmAction::Uninstall
                    && operation.revision.contains_object(content.object.name()) == Some(true)
            }),
        }
    }

    /// Returns the usage by the `listed` workload, unless a get shows that it has stopped, or is about to be deleted.
    fn confirm_workload(&self, listed: &ObjectSnapshot) -> Option<Usage> {
        let resolver = self.actor.change.resolver;
        let current = match get_workload(listed.name(), resolver) {
            LookupResult::Found(current) => current,
            LookupResult::NotFound(_) => return None,
            LookupResult::Error(_) => listed.clone(),
        };
        let workload = current.to_object();
        let is_garbage_collected = !workload.owner_references.is_empty()
            && workload.owner_references.iter().all(|reference| {
                resolver.resolve_reference(reference, &workload.namespace).state.is_absent_or_terminating()
            });
        let is_running = is_ready_workload(&workload) && !is_garbage_collected && !has_consent(&[&current], self.actor);
        is_running.then(|| Usage::Workload(listed.name().clone()))
    }
}

/// Returns the PVC to which `volume` is bound, unless a lookup shows that it is being deleted or has a consent.
pub(super) fn find_pvc_in_use(volume: &Object<'_>, actor: &Actor<'_, '_>) -> Option<ObjectName> {
    let name = get_bound_pvc_name(volume)?;
    let pvc = match find_bound_pvc(volume, actor.change.resolver) {
        LookupResult::Found(pvc) => pvc,
        LookupResult::NotFound(_) => return None,
        LookupResult::Error(_) => return Some(name),
    };
    let namespace = get_namespace(&name.namespace, actor.change.lookups).into_option();
    let path: Vec<&ObjectSnapshot> = std::iter::once(&pvc).chain(&namespace).collect();
    if actor.also_deletes(&pvc.to_object()) == Some(true) || has_consent(&path, actor) { None } else { Some(name) }
}
