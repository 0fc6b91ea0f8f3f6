//! Orkestra.

use crate::definitions::{ReleaseEntries, ReleaseKind, ReleasePart, Sharing, ValueChoice};

pub const APPLICATION_GROUP_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "ApplicationGroup.orkestra.azure.microsoft.com",
    harm: "Orkestra would install a second release, and a rollback would fail with \"release: not found\"",
    installed: Some(
        "status.lastSucceededGeneration > 0 || annotation:orkestra/last-successful-applicationgroup || \
         annotation:orkestra.azure.microsoft.com/last-successful-appgroup",
    ),
    entries: Some(ReleaseEntries { path: "spec.applications[name]", single: None, pair_by: &[], skip: None }),
    installed_spec: Some("annotation:orkestra.azure.microsoft.com/last-successful-appgroup"),
    parts: &[
        ReleasePart::new(
            "namespace",
            &[
                ValueChoice::new("{entry.spec.release.targetNamespace}"),
                ValueChoice::new("{entry.spec.targetNamespace}"),
            ],
        ),
        ReleasePart {
            // Only 0.8, which writes this annotation, is known to name the release after the chart.
            only_if: Some("annotation:orkestra.azure.microsoft.com/last-successful-appgroup"),
            ..ReleasePart::new("name", &[ValueChoice::new("{entry.spec.chart.name}")])
        },
    ],
    // Versions of Orkestra that do not write this annotation name releases differently.
    sharing: Sharing {
        unless: Some("!annotation:orkestra.azure.microsoft.com/last-successful-appgroup"),
        ..Sharing::DEFAULT
    },
    ..ReleaseKind::DEFAULT
};
