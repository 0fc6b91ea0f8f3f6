//! Checks manifests against a base in place of a cluster.

use anyhow::Result;
use ownership_guard::OwnershipClaim;

use super::base::Base;
use super::change_summary::ChangeSummary;
use super::context::CheckOptions;
use super::manifests::Manifests;
use super::pipeline::check_manifests;
use crate::findings::PolicyContext;
use crate::output::Report;

/// Checks `manifests` against the cluster that results from deploying `base_manifests`.
pub fn check_against_base(
    base_manifests: Manifests,
    manifests: &Manifests,
    policy: &PolicyContext<'_>,
    options: &CheckOptions<'_>,
) -> Result<Report<ChangeSummary>> {
    let settings = policy.tool_settings;
    let release_claim = options.release.and_then(|id| OwnershipClaim::from_owner_id(&id.to_owner_id(), settings));
    let base = Base::new(base_manifests, manifests, release_claim, options.namespace, settings)?;
    check_manifests(&base.dump, policy, manifests, &CheckOptions { base: Some(&base), ..*options })
}
