//! The custom resources in a plan's CRDs that own data, such as databases. An unreadable one is still a dependent.

use super::consent::has_consent;
use super::losses::{LossSeverity, confirm_loss, holds_data};
use crate::cascade::plan::{DeletionPlan, DeletionReason};
use crate::cascade::search::CascadeSearch;
use crate::changeset::actor::Actor;
use crate::model::crd::Crd;
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::util::cache::KeyedCache;

pub struct DataOwners<'d, 'a> {
    plan: &'d DeletionPlan,
    search: &'d CascadeSearch<'d, 'a>,
    actor: &'d Actor<'d, 'a>,
    /// The custom resources, by the name of their CRD.
    resources_by_crd: KeyedCache<Vec<ObjectSnapshot>>,
    /// The indexes of the steps that hold data, by the custom resource that owns it.
    steps_by_resource: KeyedCache<Vec<usize>>,
}

impl<'d, 'a> DataOwners<'d, 'a> {
    /// Indexes the custom resources whose data `plan` deletes through a CRD, without consent.
    pub fn new(plan: &'d DeletionPlan, search: &'d CascadeSearch<'d, 'a>, actor: &'d Actor<'d, 'a>) -> Self {
        let resources_by_crd: KeyedCache<Vec<ObjectSnapshot>> = KeyedCache::default();
        let steps_by_resource: KeyedCache<Vec<usize>> = KeyedCache::default();
        for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_via_container) {
            for (resource, parent) in plan.get_path_to_root(index).zip(plan.get_path_to_root(index).skip(1)) {
                let is_in_crd =
                    resource.reason == DeletionReason::Container && parent.object.name().has_kind(Crd::KIND);
                if !is_in_crd || !holds_data(step, actor.change) || has_consent(&plan.list_path_objects(index), actor) {
                    continue;
                }
                let key = resource.object.name().as_key();
                if steps_by_resource.get(&key).is_none() {
                    resources_by_crd.push(&[&parent.object.name().name], resource.object.clone());
                }
                steps_by_resource.push(&key, index);
            }
        }
        DataOwners { plan, search, actor, resources_by_crd, steps_by_resource }
    }

    /// Returns the owners of data among the objects of `container`, if that is a CRD.
    pub fn list_resources(&self, container: &ObjectName) -> Vec<ObjectSnapshot> {
        if !container.has_kind(Crd::KIND) {
            return Vec::new();
        }
        self.resources_by_crd.get(&[&container.name]).unwrap_or_default()
    }

    /// Returns the highest severity among the data that `resource` owns.
    pub fn get_data_severity(&self, resource: &ObjectName) -> LossSeverity {
        // An entry of a manifest may have a namespace although its kind has none.
        let cluster_scoped_key = [&*resource.group, &resource.kind, "", &resource.name];
        let steps =
            self.steps_by_resource.get(&resource.as_key()).or_else(|| self.steps_by_resource.get(&cluster_scoped_key));
        let mut severity = LossSeverity::Ignored;
        for index in steps.unwrap_or_default() {
            severity = severity.max(confirm_loss(self.plan, index, self.search, self.actor));
            if severity == LossSeverity::Blocking {
                break;
            }
        }
        severity
    }
}
