//! Flux: its Kustomizations, its HelmReleases, and the Helm operator of Flux 1.

use super::common::{LOCAL_CLUSTER, OWN_NAME, OWN_NAMESPACE, TARGET_NAMESPACE};
use crate::definitions::{
    DeleteDefinition, DriftDefinition, IgnoredFields, InventoryDefinition, ReleaseKind, ReleasePart, ResourceKind,
    Selector, SeverityOverride, Sharing, ToolDefinition, ValueChoice,
};

const FINALIZER: &str = "metadata.finalizers[*] has finalizers.fluxcd.io";
pub(super) const RECONCILING: &str = "status.conditions[type=Ready].status == Unknown";
const SUSPEND_PATCH: &str = r#"{"spec":{"suspend":true}}"#;

// Flux reads each of these keys from a label or an annotation, and compares its value case-insensitively.
const PRUNE_DISABLED: &str = "label:kustomize.toolkit.fluxcd.io/prune|lower-case == disabled || \
                              annotation:kustomize.toolkit.fluxcd.io/prune|lower-case == disabled";
const RECONCILE_DISABLED: &str = "label:kustomize.toolkit.fluxcd.io/reconcile|lower-case == disabled || \
                                  annotation:kustomize.toolkit.fluxcd.io/reconcile|lower-case == disabled";
const SSA_IGNORED: &str = "label:kustomize.toolkit.fluxcd.io/ssa|lower-case == ignore || \
                            annotation:kustomize.toolkit.fluxcd.io/ssa|lower-case == ignore";

pub(super) const INVENTORY: InventoryDefinition<'static> = InventoryDefinition {
    entries: Some("status.inventory.entries[*]"),
    format: Some("flux"),
    // After a failed apply, the inventory lacks new objects that already have the ownership labels.
    complete_when: Some(
        "status.conditions[type=Ready].status == True && status.observedGeneration == {metadata.generation} || \
         status.conditions[type=Ready].status == True && \
         status.conditions[type=Ready].observedGeneration == {metadata.generation}",
    ),
    ..InventoryDefinition::DEFAULT
};

pub const KUSTOMIZATION: ToolDefinition<'static> = ToolDefinition {
    tool: "flux-kustomization",
    title: "Flux Kustomization",
    identity: &["{label:kustomize.toolkit.fluxcd.io/namespace}/{label:kustomize.toolkit.fluxcd.io/name}"],
    from_git: true,
    routine_moves: true,
    resource: Some(ResourceKind { api_version: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization" }),
    field_managers: &["kustomize-controller"],
    inventory: Some(InventoryDefinition { places_all: true, ..INVENTORY }),
    deletes: Some(DeleteDefinition {
        accounts: &["kustomize-controller"],
        service_account: Some("{spec.serviceAccountName}"),
        at_work: Some(RECONCILING),
        managed: Some(FINALIZER),
        prunes: Some("spec.prune"),
        spares_in_prune: &[PRUNE_DISABLED, RECONCILE_DISABLED, SSA_IGNORED],
        cascades: &[
            FINALIZER,
            "!spec.suspend",
            "spec.deletionPolicy == Delete || spec.deletionPolicy == WaitForTermination || \
                 spec.prune && spec.deletionPolicy != Orphan",
        ],
        spares: &[PRUNE_DISABLED, RECONCILE_DISABLED, SSA_IGNORED],
        forces: Some(
            "spec.force || label:kustomize.toolkit.fluxcd.io/force|lower-case == enabled || \
                 annotation:kustomize.toolkit.fluxcd.io/force|lower-case == enabled",
        ),
        keep: Some("kustomize.toolkit.fluxcd.io/prune=disabled"),
        detach: Some(SUSPEND_PATCH),
        ..DeleteDefinition::DEFAULT
    }),
    edits: Some(DriftDefinition {
        undone: "at its next reconcile",
        silent: Some("spec.suspend"),
        opt_out: &[
            RECONCILE_DISABLED,
            SSA_IGNORED,
            "label:kustomize.toolkit.fluxcd.io/ssa|lower-case == ifnotpresent || \
                 annotation:kustomize.toolkit.fluxcd.io/ssa|lower-case == ifnotpresent",
        ],
        ignored: Some(IgnoredFields {
            entries: "spec.ignore[*]",
            kind: "{entry.target.kind}",
            pointers: "entry.paths[*]",
        }),
        ..DriftDefinition::DEFAULT
    }),
    ..ToolDefinition::DEFAULT
};

pub const HELM_RELEASE: ToolDefinition<'static> = ToolDefinition {
    tool: "flux-helmrelease",
    title: "Flux HelmRelease",
    identity: &["{label:helm.toolkit.fluxcd.io/namespace}/{label:helm.toolkit.fluxcd.io/name}"],
    // CRDs from a chart's crds/ directory get these labels without Helm's annotations, and releases share them.
    requires: Some("helm"),
    from_git: true,
    resource: Some(ResourceKind { api_version: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease" }),
    field_managers: &["helm-controller"],
    inventory: Some(InventoryDefinition {
        release: true,
        entries: Some("status.history[*]"),
        release_objects: Some("status.inventory.entries[*]"),
        ..InventoryDefinition::DEFAULT
    }),
    deletes: Some(DeleteDefinition {
        accounts: &["helm-controller"],
        service_account: Some("{spec.serviceAccountName}"),
        at_work: Some(RECONCILING),
        reinstalls: Some("spec.upgrade.remediation.strategy == uninstall"),
        // The `Released` condition is not sufficient: a denied uninstall sets it to `False` too.
        remediates: Some(
            "status.history[max(version)].status == failed || status.conditions[type=TestSuccess].status == False",
        ),
        cascades: &[FINALIZER, "!spec.suspend && status.storageNamespace"],
        detach: Some(SUSPEND_PATCH),
        ..DeleteDefinition::DEFAULT
    }),
    edits: Some(DriftDefinition {
        undone: "at its next upgrade",
        heals: Some("spec.driftDetection.mode == enabled"),
        silent: Some("spec.suspend"),
        opt_out: &["label:helm.toolkit.fluxcd.io/driftDetection|lower-case == disabled || \
                        annotation:helm.toolkit.fluxcd.io/driftDetection|lower-case == disabled"],
        ignored: Some(IgnoredFields {
            entries: "spec.driftDetection.ignore[*]",
            kind: "{entry.target.kind}",
            pointers: "entry.paths[*]",
        }),
        ..DriftDefinition::DEFAULT
    }),
    ..ToolDefinition::DEFAULT
};

const CLUSTER: ReleasePart<'static> = ReleasePart {
    harm: Some("Flux would install everything on the other cluster, and leave the old one running unmanaged"),
    ..ReleasePart::new(
        "cluster",
        &[
            ValueChoice::new("{spec.kubeConfig.secretRef.name}").with_form("secretRef"),
            ValueChoice::new("{spec.kubeConfig.configMapRef.name}").with_form("configMapRef"),
            LOCAL_CLUSTER.with_condition("!spec.kubeConfig"),
        ],
    )
};

pub const KUSTOMIZATION_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "Kustomization.kustomize.toolkit.fluxcd.io",
    harm: "Flux would recreate every object, and prune or abandon the old ones",
    installed: Some("status.inventory.entries"),
    parts: &[
        ReleasePart {
            only_if: Some(
                "status.inventory.entries[*].id|flux-inventory-namespace && \
                 status.inventory.entries[*].id|flux-inventory-namespace != {$new}",
            ),
            // Without a target namespace each manifest specifies its own, which admission cannot read.
            unless: Some("!spec.targetNamespace"),
            ..ReleasePart::new("namespace", &[ValueChoice::new("{spec.targetNamespace}"), ValueChoice::new("(unset)")])
        },
        CLUSTER,
    ],
    ..ReleaseKind::DEFAULT
};

pub const HELM_RELEASE_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "HelmRelease.helm.toolkit.fluxcd.io",
    harm: "Flux would uninstall the release, including its PVCs, and reinstall it",
    installed: Some(
        "status.history[*].status == deployed || status.history[*].status == superseded || status.lastAppliedRevision",
    ),
    parts: &[
        ReleasePart { record: Some("{status.history[max(version)].namespace}"), ..TARGET_NAMESPACE },
        ReleasePart {
            filter: Some("flux-release-name"),
            record: Some("{status.history[max(version)].name}"),
            ..ReleasePart::new(
                "name",
                &[
                    ValueChoice::new("{spec.releaseName}"),
                    ValueChoice::new("{spec.targetNamespace}-{metadata.name}"),
                    OWN_NAME,
                ],
            )
        },
        ReleasePart {
            record: Some("{status.storageNamespace}"),
            ..ReleasePart::new("storage", &[ValueChoice::new("{spec.storageNamespace}"), OWN_NAMESPACE])
        },
        ReleasePart {
            record: Some("{status.history[max(version)].chartName}"),
            unless: Some("spec.upgrade.chartNameChangeStrategy == InPlaceUpdate"),
            // `helm push` names an OCI repository after its chart, but other clients need not. So the URL is evidence
            // only if the stored one ends in the installed chart's name. A path in Git or a `chartRef` is no evidence.
            only_if: Some("spec.chart.kind != OCIRepository || status.history[max(version)].chartName == {$old}"),
            ..ReleasePart::new(
                "chart",
                &[
                    ValueChoice::new("{spec.chart.spec.url|trim-slashes|last-segment}")
                        .with_condition("spec.chart.kind == OCIRepository"),
                    ValueChoice::new("{spec.chart.spec.chart|last-segment}")
                        .with_condition("spec.chart.spec.sourceRef.kind == HelmRepository"),
                ],
            )
        },
        CLUSTER,
    ],
    sharing: Sharing {
        api_version: Some("helm.toolkit.fluxcd.io/v2"),
        suspended: Some("spec.suspend"),
        ..Sharing::DEFAULT
    },
    ..ReleaseKind::DEFAULT
};

pub const LEGACY_HELM_RELEASE_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "HelmRelease.helm.fluxcd.io",
    harm: "The Helm operator would install a second release, and leave the first running unmanaged",
    installed: Some("status.revision || status.releaseStatus == deployed"),
    parts: &[
        TARGET_NAMESPACE,
        ReleasePart {
            record: Some("{status.releaseName}"),
            ..ReleasePart::new(
                "name",
                &[
                    ValueChoice::new("{spec.releaseName}"),
                    ValueChoice::new("{metadata.namespace}-{spec.targetNamespace}-{metadata.name}")
                        .with_condition("spec.targetNamespace != {metadata.namespace}"),
                    ValueChoice::new("{metadata.namespace}-{metadata.name}"),
                ],
            )
        },
    ],
    sharing: Sharing { api_version: Some("helm.fluxcd.io/v1"), cluster: &[LOCAL_CLUSTER], ..Sharing::DEFAULT },
    ..ReleaseKind::DEFAULT
};

pub const HELM_CONTROLLER_OPERATIONS: SeverityOverride<'static> = SeverityOverride {
    name: "flux-helm-controller",
    reason: "Flux rolls back or uninstalls a release after a failed operation",
    selectors: &[
        Selector::from_field_managers(&["helm-controller"]),
        Selector::from_users(&["system:serviceaccount:*helm-controller"]),
    ],
    helm_run: true,
    ..SeverityOverride::DEFAULT
};
