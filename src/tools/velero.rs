//! Velero.

use crate::definitions::SeverityOverride;

pub const RESTORES: SeverityOverride<'static> = SeverityOverride {
    name: "velero",
    reason: "Velero would continue without the restored content",
    sets_label: Some("velero.io/restore-name"),
    ..SeverityOverride::DEFAULT
};
