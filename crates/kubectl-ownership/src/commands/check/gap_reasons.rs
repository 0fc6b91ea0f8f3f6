//! The reasons for which `check` leaves part of a change unevaluated.

use crate::output::GapReason;

pub const AMBIGUOUS_GENERATOR: GapReason = GapReason {
    id: "ambiguous-owner",
    description: "Several ApplicationSets may generate these applications. The most destructive one was assumed.",
    advice: "Use --base-ref, or add the generated Applications to the inputs of -f and --base.",
};

pub const SEVERAL_OWNERS: GapReason = GapReason {
    id: "several-owners",
    description: "Several owners in the base render these objects, possibly for different clusters.",
    advice: "Check each cluster separately, or leave each object to one owner.",
};

pub const OWNER_NOT_FOUND: GapReason = GapReason {
    id: "owner-not-found",
    description: "These owners were not found, so their prunes are unknown.",
    advice: "Pass their manifests with -f.",
};

pub const OWNER_NOT_NAMED: GapReason = GapReason {
    id: "owner-not-named",
    description: "These owners manage objects in the input, and their prunes are unknown.",
    advice: "Name the owner of the manifests with --owner.",
};

pub const REMOTE_CLUSTER: GapReason = GapReason {
    id: "remote-cluster",
    description: "These owners deploy to another cluster.",
    advice: "Compare with --base, or check against that cluster.",
};

pub const NO_INVENTORY: GapReason = GapReason {
    id: "no-inventory",
    description: "These owners have no status that lists their objects.",
    advice: "Wait until they have reconciled, or compare with --base.",
};

pub const NOT_IN_BASE: GapReason = GapReason {
    id: "not-in-base",
    description: "The base lacks the rendered manifests of these owners.",
    advice: "Pass them with --base OWNER=FILE.",
};

pub const CHART_NOT_RENDERED: GapReason = GapReason {
    id: "chart-not-rendered",
    description: "These releases change, and their rendered charts are missing.",
    advice: "Pass them with -f OWNER=FILE.",
};

pub const OWNER_NOT_RENDERED: GapReason = GapReason {
    id: "owner-not-rendered",
    description: "These owners change, and their manifests are missing.",
    advice: "Pass them with -f OWNER=FILE.",
};

pub const EMPTY_RENDER: GapReason = GapReason {
    id: "empty-render",
    description: "These owners have objects, and none of them is in the new manifests.",
    advice: "Pass their manifests with -f, or -f OWNER=/dev/null if they have none left.",
};

pub const GENERATOR_CHANGED: GapReason = GapReason {
    id: "generator-changed",
    description: "These generators change, and what they would stop generating is unknown.",
    advice: "Use --base-ref, or --base with a file for each application.",
};

pub const UNRESOLVED_VARIABLE: GapReason = GapReason {
    id: "unresolved-variable",
    description: "The result depends on a variable, a placeholder or an encrypted value in these manifests.",
    advice: "Substitute it before the check, or verify that the resolved value stays the same.",
};

pub const UNKNOWN_CUSTOM_RESOURCE: GapReason = GapReason {
    id: "unknown-custom-resource",
    description: "These custom resources are deleted, and what their operators delete with them is unknown.",
    advice: "If a kind stores data, add it to dataKinds in the settings. Otherwise accept the gap.",
};

pub const DUPLICATE_KEY: GapReason = GapReason {
    id: "duplicate-key",
    description: "These manifests have a duplicate key. Its last value was used, but Flux rejects such a manifest.",
    advice: "Remove one of the two entries.",
};
