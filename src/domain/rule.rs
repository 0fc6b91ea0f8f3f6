//! The table of rules: their ids, default actions, scopes and precedence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Action;
use super::source::ChangeSource::{
    self, ReleaseDelete, ReleaseHook, ReleaseScaleDown, ReleaseUpdate, Replacement, Request, ScaleSubresource,
    StoredObject, Uninstall, UnservedManifest,
};

/// The scope of a rule that evaluates only the object of a request or of a scan.
const DIRECT: &[ChangeSource] = &[Request, StoredObject];
/// The scope of a rule that also evaluates the updates in a Helm release Secret.
const UPDATES: &[ChangeSource] = &[Request, StoredObject, ReleaseUpdate];
/// The scope of a rule on every update, and on the replacement of one object by another.
const REPLACEMENTS: &[ChangeSource] = &[Request, ReleaseUpdate, Replacement];
/// The scope of a rule on the deletes that can remove another owner's object.
const FOREIGN_DELETES: &[ChangeSource] = &[Request, ReleaseHook];
/// The scope of a rule on every delete.
const DELETES: &[ChangeSource] = &[Request, ReleaseDelete, ReleaseHook, Uninstall];
/// The scope of a rule on the deletes of a prune or an upgrade.
const PRUNES: &[ChangeSource] = &[Request, ReleaseDelete];
/// The scope of a rule on every delete and scale-down.
const LOSSES: &[ChangeSource] = &[Request, ReleaseDelete, ReleaseHook, Uninstall, ScaleSubresource, ReleaseScaleDown];
/// The scope of a rule on manifests that never reach the API server.
const UNSERVED: &[ChangeSource] = &[UnservedManifest];

/// Passes the table of rules to the macro `$generate`. A row has the variant, the id, the default action, the scope and
/// the module in `rules`. The diagnostics on one object are listed in the order of the rows.
macro_rules! with_rules {
    ($generate:ident) => {
        $generate! {
            Takeover            "takeover"             Deny UPDATES         markers::takeover,
            GitopsMove          "gitops-move"          Warn DIRECT          markers::gitops_move,
            HelmMarkersRemoved  "helm-markers-removed" Deny DIRECT          markers::helm_markers_removed,
            HelmDisowned        "helm-disowned"        Warn DIRECT          markers::helm_disowned,
            HelmMarkersMissing  "helm-markers-missing" Warn DIRECT          markers::helm_markers_missing,
            ForeignWrite        "foreign-write"        Deny DIRECT          markers::foreign_write,
            ForeignDelete       "foreign-delete"       Deny FOREIGN_DELETES deletes::foreign_delete,
            MultipleControllers "multiple-controllers" Deny DIRECT          references::multiple_controllers,
            ControllerTakeover  "controller-takeover"  Deny DIRECT          references::controller_takeover,
            ControllerContested "controller-contested" Warn DIRECT          references::controller_contested,
            OwnerScope          "owner-scope"          Warn DIRECT          references::owner_scope,
            OwnerNotFound       "owner-not-found"      Deny DIRECT          references::owner_not_found,
            OwnerKindUnserved   "owner-kind-unserved"  Warn DIRECT          references::owner_kind_unserved,
            ReleaseMove         "release-move"         Deny DIRECT          releases::release_move,
            FrozenField         "frozen-field"         Deny UPDATES         updates::frozen_field,
            ReleaseShared       "release-shared"       Deny DIRECT          releases::release_shared,
            KindUnserved        "kind-unserved"        Deny UNSERVED        releases::kind_unserved,
            SharedDelete        "shared-delete"        Deny DELETES         deletes::shared_delete,
            DataLoss            "data-loss"            Deny LOSSES          deletes::data_loss,
            UnconfirmedDelete   "unconfirmed-delete"   Deny DELETES         deletes::unconfirmed_delete,
            CrdDowngrade        "crd-downgrade"        Deny UPDATES         releases::crd_downgrade,
            TargetClaimed       "target-claimed"       Warn DIRECT          references::target_claimed,
            ForeignEdit         "foreign-edit"         Warn DIRECT          markers::foreign_edit,
            DestructiveUpdate   "destructive-update"   Deny REPLACEMENTS    updates::destructive_update,
            ResourceInUse       "resource-in-use"      Deny DELETES         deletes::resource_in_use,
            MassDelete          "mass-delete"          Deny PRUNES          deletes::mass_delete,
        }
    };
}
pub(crate) use with_rules;

macro_rules! define_rules {
    ($($variant:ident $id:literal $action:ident $scope:ident $directory:ident::$file:ident,)*) => {
        /// One of the policy's rules. `docs/rules.md` describes each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
        pub enum Rule {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl Rule {
            pub(crate) const ALL: [Rule; [$($id,)*].len()] = [$(Rule::$variant,)*];

            /// Returns the name of the rule in messages and settings.
            pub fn id(self) -> &'static str {
                match self {
                    $(Rule::$variant => $id,)*
                }
            }

            /// Returns the action that applies unless the settings name another.
            pub fn default_action(self) -> Action {
                match self {
                    $(Rule::$variant => Action::$action,)*
                }
            }

            /// Returns whether the rule evaluates changes from `source`.
            pub(crate) fn has_in_scope(self, source: ChangeSource) -> bool {
                let scope: &[ChangeSource] = match self {
                    $(Rule::$variant => $scope,)*
                };
                scope.contains(&source)
            }
        }
    };
}
with_rules!(define_rules);

impl Rule {
    /// Returns all rules, in the order of the table.
    pub fn all() -> impl Iterator<Item = Rule> {
        Rule::ALL.into_iter()
    }

    /// Returns the rule whose configured action applies to this one, unless the settings name this one.
    pub(crate) fn get_fallback_rule(self) -> Option<Rule> {
        match self {
            // Stored settings that lower `takeover` also lower the shared releases that `scan` reports.
            Rule::ReleaseShared => Some(Rule::Takeover),
            // If the settings allow a prune to delete data, `unconfirmed-delete` must not deny that prune.
            Rule::UnconfirmedDelete => Some(Rule::DataLoss),
            // If the settings allow data to be deleted, its Namespace or its volume must not be denied instead.
            Rule::ResourceInUse => Some(Rule::UnconfirmedDelete),
            _ => None,
        }
    }

    /// Returns the fallback rule of this one, the fallback rule of that, and so on.
    pub(crate) fn list_fallback_rules(self) -> impl Iterator<Item = Rule> {
        std::iter::successors(self.get_fallback_rule(), |rule| rule.get_fallback_rule())
    }

    /// Returns the rules whose denial suppresses this rule on the same object. They report a conflict between owners,
    /// which the consent that this rule would suggest does not resolve, or they suggest the same consent.
    pub(crate) fn list_suppressing_rules(self) -> &'static [Rule] {
        match self {
            Rule::SharedDelete | Rule::DataLoss => &[Rule::ReleaseShared],
            Rule::UnconfirmedDelete => &[Rule::ForeignDelete, Rule::ReleaseShared],
            Rule::ResourceInUse | Rule::MassDelete => {
                &[Rule::ForeignDelete, Rule::ReleaseShared, Rule::SharedDelete, Rule::DataLoss, Rule::UnconfirmedDelete]
            }
            _ => &[],
        }
    }
}
