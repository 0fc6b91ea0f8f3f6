//! The grants that computing an impact needs.

use super::backups::VOLUME_SNAPSHOTS;
use super::contents::CRON_JOBS;
use crate::cascade::cascading_kinds::{self, NAMESPACES};
use crate::cascade::scale_down::ScaleDown;
use crate::cascade::volumes::PERSISTENT_VOLUMES;
use crate::cascade::workloads::WORKLOADS;
use crate::definitions::DataKind;
use crate::domain::requirements::KindRead;
use crate::model::cluster::ListQuery;
use crate::model::crd::Crd;
use crate::ownership::resources::ToolResources;
use crate::ownership::{argocd_clusters, resolver};
use crate::settings::Settings;

/// Returns the kinds and fields that are looked up for the actor and the impact of a change.
pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    let mut lists: Vec<ListQuery<'s>> = vec![
        Crd::LIST_QUERY,
        NAMESPACES,
        ListQuery::from_kind("v1", "ServiceAccount", &[]),
        argocd_clusters::CLUSTER_SECRETS,
        CRON_JOBS,
        PERSISTENT_VOLUMES,
        VOLUME_SNAPSHOTS,
    ];
    lists.extend(WORKLOADS);
    lists.push(ScaleDown::STATEFUL_SETS);

    let mut reads: Vec<KindRead<'s>> = lists.into_iter().map(KindRead::list).collect();
    reads.extend(settings.list_data_kinds().flat_map(DataKind::list_reads));
    reads.extend(cascading_kinds::list_tool_kinds(settings).map(|kind| ToolResources::build_read(kind, settings)));
    reads.extend(resolver::list_reads(settings));
    reads
}
