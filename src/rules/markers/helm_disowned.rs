//! Fires when an object of a Helm release loses Helm's label.
//!
//! Needs lookups: no.
//!
//! An update removes or changes `app.kubernetes.io/managed-by=Helm` on an object that had that label and both
//! `meta.helm.sh` annotations. It only warns, because many operators routinely relabel objects.
//!
//! Example: managed-by-label-overwritten
//!
//! **Remediation.** Restore the label, or hand the object over to `none`. For an operator that does this by design, use
//! an [override](settings.md#actions-and-exemptions). If Helm 4 applies a chart's `crds/` directory over another
//! release's CRDs, pass `--skip-crds`.

use super::HELM_OWNERSHIP_ERROR;
use super::helm_markers_removed::check_broken_claim;
pub use super::list_claim_changes as list_writes;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::transition::Transition;
use crate::impact::Impact;
use crate::model::helm::{self, ReleaseId};
pub use crate::ownership::resolver::list_reads;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if helm::has_managed_by_label(change.new?) {
        return None;
    }
    check_broken_claim(change, |release| Violation::new(LabelRemoved(release)))
}

struct LabelRemoved(OwnerName);

impl Facts for LabelRemoved {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let LabelRemoved(release) = self;
        let object = diagnostic.object();
        let mut restore_command = None;
        if diagnostic.is_object_persisted() {
            restore_command = ReleaseId::parse(&release.identity)
                .map(|release| command::build_helm_ownership_patch(object, &release));
        }
        Explanation::new(
            format!("{object} loses the managed-by label of {}", release.id),
            format!("{object} belongs to {release}; this update removes its label app.kubernetes.io/managed-by=Helm, and {HELM_OWNERSHIP_ERROR}."),
        )
        .with_suggestion("To restore the label", restore_command)
    }

    fn get_hand_over_effect(&self, transition: &Transition) -> Effect {
        Effect::new("remove").with_owner("from", &transition.from)
    }
}
