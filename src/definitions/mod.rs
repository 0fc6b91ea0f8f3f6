//! The types that describe deploy tools. The built-in definitions are constants of these types, and serde deserializes
//! the definitions in the settings into them.
//!
//! Templates and conditions use the language of `expr`. The field names are settings keys, and their doc comments
//! generate `settings.schema.json` and `docs/keys.md`.

pub(crate) mod checks;
mod data_kinds;
pub(crate) mod fields;
mod frozen_fields;
mod inventories;
mod releases;
mod resource;
mod selector;
mod tables;
mod tool;

pub use data_kinds::{DataKind, StorageDefinition, UsageDefinition, get_data_size};
pub use frozen_fields::{FieldTest, FrozenFields, RequesterRole};
pub use inventories::{
    DeleteDefinition, DriftDefinition, Generator, IgnoredFields, InventoryDefinition, PreviewDefinition,
};
pub use releases::{ReleaseEntries, ReleaseKind, ReleasePart, Sharing, ValueChoice};
pub use resource::ResourceKind;
pub(crate) use selector::{Selector, SelectorInput};
pub(crate) use tables::ControllerKinds;
pub use tables::{AccountOf, MarkerDefinition, SeverityOverride, TargetKind};
pub use tool::{ToolDefinition, YieldDefinition};
