//! Identifies the initiator of a delete. The request names an account, but neither a Helm release nor a Kustomization.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::cascade::cascading_kinds::{is_container, is_leaf};
use crate::changeset::ancestors::{self, Ancestor};
use crate::changeset::candidate_releases;
use crate::changeset::controller::{OwnerPhase, ToolController};
use crate::changeset::object_change::ObjectChange;
use crate::domain::EvaluationMode;
use crate::domain::transition::Transition;
use crate::expr::ObjectView;
use crate::model::cluster::{LookupResult, NotFoundReason};
use crate::model::helm::{self, HelmAction, ReleaseId, ReleaseSecretMetadata, Revision};
use crate::model::object::Object;
use crate::ownership::accounts::is_matching_account;
use crate::ownership::claims::{OwnershipClaim, find_tool_claim};
use crate::ownership::generators::is_preview_generator;
use crate::ownership::helm_operation::{HelmDeleteReason, HelmOperation};
use crate::ownership::owner_chain::get_driver_namespace;
use crate::ownership::previews::has_only_preview_inputs;
use crate::ownership::resolver::OwnerStatus;
use crate::tools::AUTOSCALERS;
use crate::util::limits;
use crate::util::text::matches_wildcard;

/// Whether somebody has explicitly requested the delete of the object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeleteIntent {
    /// A delete by a person, an uninstall, a teardown, or an operator's delete of its own object.
    Explicit,
    /// A person has confirmed the delete in the tool, or it removes the preview environment of a pull request.
    Confirmed,
    /// A side effect of an upgrade, a rollback, a prune or a forced recreation, or a delete that cannot be
    /// distinguished from those.
    Implicit,
    /// A tool recreates one of its hooks.
    Hook,
    /// A delete by a tool whose resources the policy is not granted to read.
    NotGranted,
}

/// The initiator of a change. Each field needs lookups, so it is computed on first use.
pub struct Actor<'c, 'a> {
    pub(crate) change: &'c ObjectChange<'a>,
    own_operation: OnceCell<LookupResult<HelmOperation>>,
    foreign_operation: OnceCell<Option<HelmOperation>>,
    controller: OnceCell<Option<ToolController<'a>>>,
    ancestors: OnceCell<Vec<Ancestor>>,
    intent: OnceCell<DeleteIntent>,
    is_operator: OnceCell<bool>,
}

impl<'c, 'a> Actor<'c, 'a> {
    pub fn new(change: &'c ObjectChange<'a>) -> Self {
        Actor {
            change,
            own_operation: OnceCell::new(),
            foreign_operation: OnceCell::new(),
            controller: OnceCell::new(),
            ancestors: OnceCell::new(),
            intent: OnceCell::new(),
            is_operator: OnceCell::new(),
        }
    }

    /// Returns the tool's controller that performs the delete, if there is one.
    pub fn controller(&self) -> Option<&ToolController<'a>> {
        self.controller.get_or_init(|| ToolController::from_change(self.change)).as_ref()
    }

    /// Returns the ancestors of the object, nearest first.
    pub fn ancestors(&self) -> &[Ancestor] {
        self.ancestors.get_or_init(|| {
            let acting_resource = self.controller().and_then(|controller| controller.resource.as_ref());
            ancestors::list_ancestors(self.change, acting_resource)
        })
    }

    /// Returns the operation of the object's own Helm release, if that operation deletes the object.
    pub fn find_own_operation(&self) -> Option<&HelmOperation> {
        if let LookupResult::Found(operation) = self.look_up_own_operation() { Some(operation) } else { None }
    }

    fn look_up_own_operation(&self) -> &LookupResult<HelmOperation> {
        self.own_operation.get_or_init(|| match self.change.get_pending_operation() {
            Some(planned) => LookupResult::Found(planned.clone()),
            // A list may be stale. That justifies more lookups only if the object itself is protected.
            None if self.is_protected() => self.fetch_own_operation(),
            None => self.find_unsettled_revision().and_then(|_| self.fetch_own_operation()),
        })
    }

    /// Returns whether the object is a CRD, a Namespace, or an object of a data kind that stores data.
    pub(crate) fn is_protected(&self) -> bool {
        let change = self.change;
        is_container(&change.get_name())
            || change.settings.find_data_kind_of(change.object).is_some_and(|kind| kind.has_data_in(change.object))
    }

    /// Gets the operation of the object's own Helm release that deletes the object, even if no list shows it yet.
    pub fn fetch_own_operation(&self) -> LookupResult<HelmOperation> {
        let claims = self.change.old_claims();
        let resolver = self.change.resolver;
        let Some(claim) = find_tool_claim(claims, helm::TOOL) else {
            return LookupResult::NotFound(NotFoundReason::Object);
        };
        resolver.find_release(claim, claims).and_then(|latest| {
            let Some(operation) = HelmOperation::from_revision(latest, resolver) else {
                return LookupResult::NotFound(NotFoundReason::Object);
            };
            if operation.get_delete_reason(self.change.object).is_some() {
                return LookupResult::Found(operation);
            }
            match operation.base_revision.get_error() {
                Some(error) => LookupResult::Error(error),
                None => LookupResult::NotFound(NotFoundReason::Object),
            }
        })
    }

    /// Returns the latest listed revision that may belong to the object's own release and is in progress or failed.
    pub fn find_unsettled_revision(&self) -> LookupResult<ReleaseSecretMetadata> {
        self.list_own_revisions().and_then(|revisions| {
            match revisions.into_iter().rfind(ReleaseSecretMetadata::may_delete_objects) {
                Some(labels) => LookupResult::Found(labels),
                None => LookupResult::NotFound(NotFoundReason::Object),
            }
        })
    }

    fn get_release_id(&self) -> Option<ReleaseId> {
        ReleaseId::parse(&find_tool_claim(self.change.old_claims(), helm::TOOL)?.identity)
    }

    /// Returns the latest revision of the object's own release, if the list of unsettled Secrets has it in progress.
    fn find_own_in_progress(&self) -> Option<&'a ReleaseSecretMetadata> {
        let release_secrets = &self.change.resolver.release_secrets;
        let driver_namespace = get_driver_namespace(self.change.old_claims());
        let own = release_secrets.find_in_progress(&self.get_release_id()?, driver_namespace)?;
        // The uninstall may have been abandoned. That matters here only if another release may be deleting the object,
        // because a denial confirms it with gets.
        let is_other_in_progress =
            |other: &ReleaseSecretMetadata| !other.is_same_release(own) && other.get_action().is_some();
        let needs_confirmation = own.get_action() != Some(HelmAction::Uninstall)
            || release_secrets.may_have_unsettled(&is_other_in_progress);
        (!needs_confirmation || release_secrets.is_latest(own)).then_some(own)
    }

    /// Returns whether a list shows an uninstall of the object's own release.
    pub fn is_uninstall_listed(&self) -> bool {
        self.find_unsettled_revision().into_option().is_some_and(|own| own.get_action() == Some(HelmAction::Uninstall))
    }

    /// Returns whether an uninstall deletes an object of a leaf kind, which is assumed to cascade to nothing.
    pub fn uninstalls_leaf(&self) -> bool {
        is_leaf(&self.change.get_name()) && self.is_uninstall_listed()
    }

    /// Returns the latest listed revision of each release that may be the object's own.
    fn list_own_revisions(&self) -> LookupResult<Vec<ReleaseSecretMetadata>> {
        let Some(id) = self.get_release_id() else { return LookupResult::NotFound(NotFoundReason::Object) };
        if let Some(own) = self.find_own_in_progress() {
            return LookupResult::Found(vec![own.clone()]);
        }
        let claims = self.change.old_claims();
        // Only a tool that drives Helm stores a release in another namespace.
        let may_be_own = |labels: &ReleaseSecretMetadata| labels.namespace == id.namespace || claims.len() > 1;
        let same_name = self.change.resolver.release_secrets.list_latest_by_name(&id.name);
        same_name.map(|revisions| revisions.into_iter().filter(may_be_own).collect())
    }

    /// Returns the uninstall that deletes the object, if `is_relevant` accepts a revision of its release. The first
    /// deletes of an uninstall arrive before a list shows it, but a manifest is immutable, so a cached one can be tested.
    pub fn find_uninstall(&self, is_relevant: &dyn Fn(&Revision) -> bool) -> Option<HelmOperation> {
        let is_fetched = matches!(self.own_operation.get(), Some(LookupResult::Found(_)));
        if !self.change.lookups.has_stale_lists() && !self.is_uninstall_listed() {
            return None;
        }
        if !is_fetched {
            let may_be_relevant = |listed: &ReleaseSecretMetadata| {
                let revision = self.change.resolver.release_secrets.get_cached_revision(listed);
                revision.into_option().is_none_or(|revision| is_relevant(&revision))
            };
            if !self
                .list_own_revisions()
                .into_option()?
                .iter()
                .take(limits::MAX_SAME_NAME_CANDIDATES)
                .any(may_be_relevant)
            {
                return None;
            }
        }
        let operation = self.fetch_own_operation().into_option()?;
        let is_uninstall = operation.activity == HelmAction::Uninstall
            && operation.get_delete_reason(self.change.object) == Some(HelmDeleteReason::InManifest);
        is_uninstall.then_some(operation)
    }

    /// Returns the revision of the object's own release from the host's cache, if the list of unsettled Secrets shows
    /// that its uninstall has just started. Unlike [`Actor::find_uninstall`], this takes no round trip.
    pub fn find_recent_uninstall(&self) -> Option<Rc<Revision>> {
        let change = self.change;
        let release_secrets = &change.resolver.release_secrets;
        let id = self.get_release_id()?;
        let listed = release_secrets.find_in_progress(&id, get_driver_namespace(change.old_claims()))?;
        let age_seconds = change.lookups.now.saturating_sub(listed.changed_at?);
        if listed.get_action() != Some(HelmAction::Uninstall) || age_seconds > limits::UNINSTALL_BURST_SECONDS {
            return None;
        }
        let revision = release_secrets.get_cached_revision(listed).into_option()?;
        let is_same_uninstall = revision.metadata.status == listed.status
            && revision.metadata.created_at == listed.created_at
            && revision.get_release_id() == Some(&id);
        is_same_uninstall.then_some(revision)
    }

    /// Returns the operation of a Helm release other than the object's owner, if that operation deletes the object.
    pub fn find_foreign_operation(&self) -> Option<&HelmOperation> {
        self.foreign_operation.get_or_init(|| self.search_foreign_operation()).as_ref()
    }

    fn search_foreign_operation(&self) -> Option<HelmOperation> {
        let change = self.change;
        let owner = self.find_effective_owner()?;
        if change.mode != EvaluationMode::Write {
            return None;
        }
        let is_foreign_delete = |operation: &HelmOperation| {
            operation.release.to_owner_id() != owner.id && operation.get_delete_reason(change.object).is_some()
        };
        // A list may not show the operation of a previous owner yet.
        for previous_owner in self.list_previous_owners(&owner.id) {
            if let Some(latest) =
                change.resolver.release_secrets.find_installed_release(&previous_owner, None).into_option()
                && let Some(operation) = HelmOperation::from_revision(latest, change.resolver)
                && is_foreign_delete(&operation)
            {
                return Some(operation);
            }
        }
        let candidates = candidate_releases::list_candidates(change, owner);
        if candidates.is_empty() || self.find_own_operation().is_some_and(|own| own.release.to_owner_id() == owner.id) {
            return None;
        }
        candidate_releases::find_operation(change, &candidates, &is_foreign_delete)
    }

    /// Returns the owner that loses the object if another Helm release deletes it. Helm's labels and annotations remain
    /// on an object that was handed over to a rival tool, so in that case the hand-over determines the owner.
    pub fn find_effective_owner(&self) -> Option<&'c OwnershipClaim<'a>> {
        let claims = self.change.old_claims();
        let helm_definition = self.change.settings.find_helm_tool()?;
        let mut rivals = claims.iter().filter(|claim| claim.definition.conflicts_with(helm_definition));
        match find_tool_claim(claims, helm::TOOL) {
            Some(release) => rivals
                .find(|rival| self.change.allows_transition(&Transition::new(&release.id, &rival.id)))
                .or(Some(release)),
            None => rivals.next(),
        }
    }

    /// Returns the Helm releases from which the annotation or the settings allow a hand-over to `owner_id`.
    pub fn list_previous_owners(&self, owner_id: &str) -> Vec<ReleaseId> {
        let declared = self.change.get_annotated_hand_overs().iter().filter(|transition| transition.to == owner_id);
        let configured = self
            .change
            .settings
            .hand_overs
            .iter()
            .filter(|(from, to)| matches_wildcard(to, owner_id) && !from.contains('*'));
        let previous_ids = declared.map(|transition| &*transition.from).chain(configured.map(|(from, _)| *from));
        previous_ids
            .filter_map(|id| ReleaseId::parse(id.strip_prefix("helm:")?))
            .take(limits::MAX_SAME_NAME_CANDIDATES)
            .collect()
    }

    /// Returns whether the delete may be implicit, using only the lookups that every delete performs.
    pub fn may_be_implicit(&self) -> bool {
        self.change.get_pending_operation().is_some()
            || self.is_protected()
            || ToolController::has_controller_account(self.change)
            || !self.is_uninstall_listed() && self.may_be_helm_side_effect()
            || self.controller().is_some()
    }

    /// Returns whether a Helm operation other than an uninstall deletes the object, or a transient lookup error leaves
    /// that possible.
    fn may_be_helm_side_effect(&self) -> bool {
        match self.look_up_own_operation() {
            LookupResult::Found(operation) => operation.activity != HelmAction::Uninstall,
            LookupResult::Error(error) => !error.is_permission_denied(),
            LookupResult::NotFound(_) => false,
        }
    }

    /// Returns whether the delete is explicit, confirmed or implicit.
    pub fn intent(&self) -> DeleteIntent {
        *self.intent.get_or_init(|| self.classify_intent())
    }

    fn classify_intent(&self) -> DeleteIntent {
        let object = self.change.object;
        if self.may_be_helm_side_effect() {
            let is_hook = self
                .find_own_operation()
                .is_some_and(|operation| operation.get_delete_reason(object) == Some(HelmDeleteReason::Hook));
            return if is_hook { DeleteIntent::Hook } else { DeleteIntent::Implicit };
        }
        match self.controller() {
            None => DeleteIntent::Explicit,
            Some(controller) if self.is_confirmed(controller) => DeleteIntent::Confirmed,
            Some(controller) if controller.phase == OwnerPhase::Terminating => DeleteIntent::Explicit,
            Some(controller) if ObjectView::new(object).satisfies(controller.deletes.hook) => DeleteIntent::Hook,
            Some(controller) if controller.phase == OwnerPhase::NotGranted => DeleteIntent::NotGranted,
            Some(_) => DeleteIntent::Implicit,
        }
    }

    /// Returns whether a person has confirmed the delete by `controller`, or an owner deploys preview environments.
    fn is_confirmed(&self, controller: &ToolController<'_>) -> bool {
        let change = self.change;
        let mut owners = self.ancestors().iter().filter(|ancestor| ancestor.is_owner).map(|ancestor| &ancestor.object);
        controller.has_confirmation(change, owners.clone())
            || owners.any(|owner| {
                is_preview_generator(owner, change.settings) || has_only_preview_inputs(owner, change.resolver)
            })
    }

    /// Returns whether the current Helm operation reverts a failed one that created `object`, which is therefore too
    /// new to contain data.
    pub fn reverts_creation_of(&self, object: &Object<'_>) -> bool {
        let Some(operation) = self.find_own_operation() else { return false };
        let failed_start = operation.get_reverted_operation_start(self.change.lookups.now);
        if failed_start.is_none() || object.get_creation_time() < failed_start {
            return false;
        }
        // A controller also uninstalls a healthy release, when its chart or its target changes.
        operation.activity != HelmAction::Uninstall || self.controller().is_none_or(ToolController::may_remediate)
    }

    /// Returns whether the writer is the service account of a known autoscaler.
    pub fn is_autoscaler(&self) -> bool {
        is_matching_account(self.change.writer, AUTOSCALERS)
    }

    /// Returns whether a program writes to an object that neither a deploy tool nor a person has applied.
    pub fn is_operator(&self) -> bool {
        *self.is_operator.get_or_init(|| {
            let change = self.change;
            let mut definitions = change.settings.list_tools().filter_map(|tool| tool.deletes);
            change.writer.is_system_user()
                && !definitions.any(|deletes| is_matching_account(change.writer, deletes.people))
                && !self.is_applied()
                && self.controller().is_none()
        })
    }

    /// Returns whether a person or a deploy tool has applied the stored object. Labels and annotations may be copies,
    /// so the field managers decide if those of the tool are known. Helm's field manager is not known, because it is the
    /// name of whichever program embeds Helm.
    fn is_applied(&self) -> bool {
        let change = self.change;
        let stored = change.old.unwrap_or(change.object);
        if stored.is_manually_created() {
            return true;
        }
        let managers = stored.list_field_managers(&[]);
        let is_tool_manager =
            |manager: &str| change.settings.list_tools().any(|tool| tool.field_managers.contains(&manager));
        if managers.iter().any(|manager| is_tool_manager(manager)) {
            return true;
        }
        change.old_claims().iter().any(|claim| {
            if managers.is_empty() || claim.definition.field_managers.is_empty() {
                return change.get_owner_status(claim) != OwnerStatus::Absent;
            }
            claim.definition.tool == helm::TOOL
                && matches!(change.get_owner_status(claim), OwnerStatus::Exists | OwnerStatus::LookupFailed)
        })
    }

    /// Returns whether the delete counts as implicit only because a lookup has failed.
    pub fn is_assumed_implicit(&self) -> bool {
        self.find_own_operation().is_none()
            && (self.may_be_helm_side_effect()
                || self.controller().is_some_and(|controller| controller.has_lookup_error))
    }
}
