//! Fires when a manifest is of a kind that the cluster does not serve.
//!
//! Needs lookups: `check` only.
//!
//! Helm or kubectl would fail with "no matches for kind" before sending anything. The policy never sees that, so only
//! [`kubectl ownership check`](pull-requests.md) reports it. A CRD among the same manifests is enough, unless it is a
//! template of the same Helm release, because Helm resolves every kind before it applies anything. On a dump, which
//! cannot always show what an aggregated API server serves, the rule may only warn.
//!
//! **Remediation.** Install the CRD first, move it to the chart's `crds/` directory, or correct the `apiVersion`.

use crate::changeset::object_change::{ObjectChange, Unserved};
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::impact::Impact;
pub(crate) use crate::rules::{list_none as list_writes, list_none as list_reads};
use crate::util::text::sanitize_text;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let unserved = change.unserved?;
    let (Unserved::Undefined { is_certain, .. } | Unserved::DefinedTooLate { is_certain }) = unserved;
    let api_version = sanitize_text(&change.object.json.get_text_at(&["apiVersion"]).unwrap_or_default());
    Some(Violation {
        downgrade_reason: (!is_certain).then_some("an aggregated API server may serve the kind"),
        ..Violation::new(UnservedKind { api_version, unserved, is_certain })
    })
}

/// A manifest whose kind the cluster does not serve.
struct UnservedKind {
    api_version: String,
    unserved: Unserved,
    /// False if an aggregated API server that the dump does not show may serve the kind.
    is_certain: bool,
}

impl Facts for UnservedKind {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let subject = format!("{object} is of kind {} {}", self.api_version, sanitize_text(&object.kind));
        let caveat = if self.is_certain {
            ""
        } else {
            ", unless an aggregated API server that the dump does not show serves it"
        };
        let build_explanation = |reason: &str| {
            let detail = format!("{subject}, {reason}. It would fail with \"no matches for kind\"{caveat}.");
            Explanation::new(format!("{subject}, which is not served"), detail)
        };
        let Unserved::Undefined { by_helm, .. } = self.unserved else {
            return build_explanation(
                "which only a template of this release defines, and Helm needs it before it applies any",
            )
            .with_advice(
                "To have the kind served in time, move the CRD to the chart's crds/ directory, or install it first",
            );
        };
        let mut explanation = build_explanation("which the cluster does not serve and the manifests do not define");
        if by_helm {
            explanation =
                explanation.with_advice("If the chart has it in crds/, render with helm template --include-crds");
        }
        let advice = "To fix it, install its CRD first, or correct the apiVersion. To list the served kinds";
        explanation.with_suggestion(advice, Some(command::build_api_resources(&self.api_version)))
    }
}
