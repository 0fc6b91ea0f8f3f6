//! Argo CD: its Applications, and the ApplicationSets that generate them.

use super::common::{NEVER_SHARED, OWN_NAME};
use crate::definitions::{
    DeleteDefinition, DriftDefinition, Generator, IgnoredFields, InventoryDefinition, ReleaseEntries, ReleaseKind,
    ReleasePart, ResourceKind, SeverityOverride, ToolDefinition, ValueChoice,
};

/// Matches a hook. Argo CD also runs Helm's hooks as its own.
const HOOK: &str =
    "annotation:argocd.argoproj.io/hook || annotation:helm.sh/hook && annotation:helm.sh/hook != crd-install";

pub const APPLICATION: ToolDefinition<'static> = ToolDefinition {
    tool: "argocd",
    title: "Argo CD application",
    identity: &["{annotation:argocd.argoproj.io/tracking-id|argocd-app}"],
    names_object: true,
    from_git: true,
    routine_moves: true,
    resource: Some(ResourceKind { api_version: "argoproj.io/v1alpha1", kind: "Application" }),
    field_managers: &["argocd-controller"],
    inventory: Some(InventoryDefinition {
        entries: Some("status.resources[*]"),
        skip: Some("entry.hook || entry.health.status == Missing"),
        leaving: Some("entry.requiresPruning"),
        asks: Some("entry.requiresDeletionConfirmation"),
        ..InventoryDefinition::DEFAULT
    }),
    deletes: Some(DeleteDefinition {
        // A central Argo CD instance acts in other clusters as `argocd-manager`.
        accounts: &["argocd-application-controller", "argo-cd-application-controller", "argocd-manager"],
        people: &["argocd-server"],
        at_work: Some("status.operationState.phase == Running"),
        confirmed: Some(
            "annotation:argocd.argoproj.io/deletion-approved|unix-time >= {status.operationState.startedAt|unix-time}",
        ),
        // A manual sync may prune regardless of the policy for automated syncs.
        prunes: Some(
            "spec.syncPolicy.syncOptions[*] lacks Prune=false && spec.syncPolicy.automated.prune || \
                 spec.syncPolicy.syncOptions[*] lacks Prune=false && !spec.syncPolicy.automated",
        ),
        spares_in_prune: &[
            "annotation:argocd.argoproj.io/sync-options has Prune=false",
            "annotation:argocd.argoproj.io/sync-options has Prune=confirm",
            "kind == CustomResourceDefinition",
            "metadata.ownerReferences",
        ],
        cascades: &["metadata.finalizers[*] has resources-finalizer.argocd.argoproj.io || \
                 metadata.finalizers[*] has resources-finalizer.argocd.argoproj.io/foreground || \
                 metadata.finalizers[*] has resources-finalizer.argocd.argoproj.io/background"],
        spares: &[
            "annotation:argocd.argoproj.io/sync-options has Delete=false",
            "annotation:helm.sh/resource-policy == keep",
            "kind == CustomResourceDefinition",
        ],
        spares_all: Some("spec.syncPolicy.syncOptions[*] has Delete=false"),
        despite: Some(
            "annotation:argocd.argoproj.io/sync-options has Delete=true || \
                 annotation:argocd.argoproj.io/sync-options has Delete=confirm",
        ),
        foreground: true,
        asks: Some(
            "spec.syncPolicy.syncOptions[*] has Delete=confirm || spec.syncPolicy.syncOptions[*] has Prune=confirm",
        ),
        asks_for: Some(
            "annotation:argocd.argoproj.io/sync-options has Delete=confirm || \
                 annotation:argocd.argoproj.io/sync-options has Prune=confirm",
        ),
        hook: Some(HOOK),
        forces: Some("annotation:argocd.argoproj.io/sync-options has Force=true"),
        keep: Some("argocd.argoproj.io/sync-options=Prune=false"),
        keep_in_cascade: Some("argocd.argoproj.io/sync-options=Delete=false"),
        overlook: Some("argocd.argoproj.io/compare-options=IgnoreExtraneous"),
        detach: Some(r#"{"metadata":{"finalizers":null}}"#),
        note: Some("Argo CD stops retrying a sync after a few minutes, so start a new sync afterwards"),
        generator: Some(Generator {
            resource: ResourceKind { api_version: "argoproj.io/v1alpha1", kind: "ApplicationSet" },
            account: "applicationset-controller",
            preview_key: Some("pullRequest"),
            leaves: Some(
                "metadata.finalizers && spec.syncPolicy.applicationsSync == create-update || \
                     metadata.finalizers && spec.syncPolicy.applicationsSync == create-only",
            ),
            detach: Some(r#"{"spec":{"syncPolicy":{"preserveResourcesOnDeletion":true}}}"#),
        }),
        ..DeleteDefinition::DEFAULT
    }),
    edits: Some(DriftDefinition {
        undone: "at its next sync",
        heals: Some("spec.syncPolicy.automated.selfHeal && spec.syncPolicy.automated.enabled != false"),
        silent: Some("annotation:argocd.argoproj.io/skip-reconcile == true"),
        opt_out: &[HOOK],
        ignored: Some(IgnoredFields {
            entries: "spec.ignoreDifferences[*]",
            kind: "{entry.kind}",
            pointers: "entry.jsonPointers[*]",
        }),
        ignore_annotation: Some("argocd.argoproj.io/ignore-differences"),
    }),
    ..ToolDefinition::DEFAULT
};

pub const APPLICATION_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "Application.argoproj.io",
    harm: "Argo CD's next sync would recreate every object, and prune or abandon the old objects",
    installed: Some(
        "status.history || spec.revisionHistoryLimit == 0 && status.operationState.phase == Succeeded || \
         spec.revisionHistoryLimit == 0 && status.resources[*].status == Synced",
    ),
    parts: &[
        ReleasePart {
            // The destination namespace applies only to manifests without a namespace.
            only_if: Some("status.resources[*].namespace == {$old}"),
            ..ReleasePart::new("namespace", &[ValueChoice::new("{spec.destination.namespace}")])
        },
        ReleasePart::new(
            "name",
            &[
                ValueChoice::new("{spec.source.helm.releaseName}").with_condition("!spec.sources"),
                OWN_NAME.with_condition("!spec.sources && spec.source.chart || !spec.sources && spec.source.helm"),
            ],
        ),
        // Sources are paired by chart or directory, across `source` and `sources`. A chart in Git needs no `helm` block.
        ReleasePart {
            entries: Some(ReleaseEntries {
                path: "spec.sources[*]",
                single: Some("spec.source"),
                pair_by: &["{entry.chart}", "{entry.path}"],
                skip: Some("entry.kustomize || entry.directory || entry.plugin"),
            }),
            ..ReleasePart::new("name", &[ValueChoice::new("{entry.helm.releaseName}"), OWN_NAME])
        },
        ReleasePart {
            resolve: Some("argocd-cluster"),
            harm: Some("Argo CD's next sync would create everything on the other cluster, and abandon the old objects"),
            ..ReleasePart::new(
                "cluster",
                &[
                    ValueChoice::new("in-cluster").with_condition(
                        "spec.destination.name == in-cluster && !spec.destination.server || \
                         spec.destination.server|own-cluster && !spec.destination.name",
                    ),
                    ValueChoice::new("{spec.destination.server|trim-slashes}")
                        .with_condition("!spec.destination.name")
                        .with_form("server"),
                    ValueChoice::new("{spec.destination.name}")
                        .with_condition("!spec.destination.server")
                        .with_form("name"),
                ],
            )
        },
    ],
    // Argo CD only renders charts, and stores no Helm release.
    sharing: NEVER_SHARED,
    ..ReleaseKind::DEFAULT
};

pub const TRACKING_ID_ADDED: SeverityOverride<'static> = SeverityOverride {
    name: "argocd-tracking",
    reason: "Argo CD 3 adds its tracking id to everything that it already syncs",
    adds_claim: Some("argocd"),
    ..SeverityOverride::DEFAULT
};
