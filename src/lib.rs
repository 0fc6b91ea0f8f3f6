//! Evaluates Kubernetes admission requests for takeovers, data loss and destructive updates.
//!
//! [`evaluate_request`] evaluates a write, and [`evaluate_stored_object`] a stored object. [`wapc`] exposes both through
//! Kubewarden's protocol.
//!
//! ```
//! use ownership_guard::{
//!     Cluster, GetQuery, ListQuery, LookupError, LookupResult, Object, OwnerResolver, Request, Settings, evaluate_request,
//! };
//!
//! struct OfflineCluster;
//!
//! impl Cluster for OfflineCluster {
//!     fn get(&self, _: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
//!         LookupResult::Error(LookupError::NotGranted)
//!     }
//!     fn list(&self, _: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
//!         LookupResult::Error(LookupError::NotGranted)
//!     }
//! }
//!
//! let old = Object::parse(br#"{"metadata": {"labels": {"applyset.kubernetes.io/part-of": "one"}}}"#)?;
//! let new = Object::parse(br#"{"metadata": {"labels": {"applyset.kubernetes.io/part-of": "two"}}}"#)?;
//! let request = Request { requester: Default::default(), old: Some(old), new: Some(new) };
//! let settings = Settings::default();
//! let result = evaluate_request(&request, &OwnerResolver::unbounded(&OfflineCluster, &settings));
//! assert_eq!(result.diagnostics[0].rule.id(), "takeover");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate consists of layers, which `CONTRIBUTING.md` describes.

// On Kubewarden a panic is a denial.
#![cfg_attr(
    not(test),
    deny(
        clippy::expect_used,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::todo,
        clippy::unreachable,
        clippy::unwrap_used
    )
)]
// Without the Kubewarden adapter, nothing renders a denial.
#![cfg_attr(not(feature = "wapc"), expect(dead_code))]

// The layers, from the bottom up. Each uses only those before it.
mod util;

mod model;

mod domain;

mod expr;

mod definitions;

mod tools;

mod settings;

mod cluster;

mod ownership;

mod cascade;

mod changeset;

mod impact;

mod diagnostics;

pub mod rules;

mod engine;

#[cfg(feature = "wapc")]
pub mod wapc;

pub use cascade::plan::{DeletionGraph, DeletionPlan, DeletionReason, DeletionStep};
pub use cascade::prediction::{DataLoss, Deployer, STATEFUL_SET_KIND, list_pvcs_deleted_by_update};
pub use cascade::teardown::{Inventory, find_keep_annotation, merge_annotation};
pub use cascade::volumes::get_bound_pvc_name;
pub use cascade::workloads::{is_ready_workload, is_workload};
pub use changeset::change_set::{ChangeSet, Write};
pub use changeset::object_change::Unserved;
pub use changeset::prune::{MASS_DELETE_COUNT, Prune};
pub use cluster::PROBE_NAME;
pub use definitions::*;
pub use diagnostics::command;
pub use diagnostics::diagnostic::Diagnostic;
pub use diagnostics::rule_id::{PluginRule, RuleId};
pub use domain::{Action, MarkerKey};
pub use engine::{
    EvaluationResult, describe_usage, evaluate_change_sets, evaluate_changes, evaluate_request, evaluate_stored_object,
};
pub use model::cluster::{Cluster, GetQuery, ListQuery, LookupError, LookupResult, NotFoundReason};
pub use model::crd::Crd;
pub use model::name::ObjectName;
pub use model::object::{MetadataError, MetadataMap, Object, OwnerReference};
pub use model::request::{Request, Requester};
pub use model::snapshot::ObjectSnapshot;
pub use model::{helm, kubernetes, selector};
pub use ownership::accounts::matches_account;
pub use ownership::claims::{CHART_LABEL, HelmOperator, OwnershipClaim, has_copied_markers, list_claims};
pub use ownership::inventory::DrivenOwner;
pub use ownership::placement::{Placement, list_placements, reinstalls_on_chart_change};
pub use ownership::references::{OwnerState, ResolvedReference};
pub use ownership::resolver::{OwnerResolver, OwnerStatus};
pub use ownership::root_owner::{CERTIFICATE_ANNOTATION, RootOwner, get_certificate_name};
pub use ownership::yielding::YieldedOwnership;
pub use settings::{InvalidSettings, Settings};
pub use util::audit::{Audit, AuditKey, AuditNote, NOT_GRANTED_TAG, NoteKind};
pub use util::json::Json;
pub use util::limits;
pub use util::time::parse_time;

/// The annotation that allows a change of owner, or consents to a delete or a destructive update.
pub mod hand_over {
    pub use crate::domain::consent::{Consent, ConsentScope};
    pub use crate::domain::transition::{
        ANNOTATION, CHANGED, DELETED, NONE, Transition, UID_PREFIX, parse_transitions,
    };
    pub use crate::ownership::hand_over::is_allowed;
}

/// The conditions and templates of definitions in parsed form, for translating them to CEL.
pub mod condition {
    pub use crate::expr::{
        Comparison, FilterDefinition, IdField, ObjectIdFormat, Operand, Operator, Segment, Step, parse_alternatives,
        parse_template, patterns,
    };
}

/// The text of diagnostics, and their remediations.
pub mod message {
    pub use crate::diagnostics::explanation::Explanation;
    pub use crate::diagnostics::hand_over::suggest_hand_over;
    pub use crate::diagnostics::manifest_annotation::{ManifestAnnotation, build_manifest_annotations};
    pub use crate::diagnostics::remediation::{Remediation, RemediationKind};
}

/// Text that is safe to print.
pub mod text {
    pub use crate::util::text::{
        format_count, format_name_list, matches_wildcard, quote_shell_argument, sanitize_text,
    };
}
