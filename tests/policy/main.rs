//! Tests of the library through `wapc::validate`, the native equivalent of the Wasm module's export.

mod support;

mod unconfirmed_delete;

mod backups;
mod bad_input;
mod cluster_model;
mod commands;
mod compatibility;
mod consent;
mod controllers;
mod custom_definitions;
mod custom_tools;
mod data_kinds;
mod deletion_impact;
mod deletion_rules;
mod destructive_updates;
mod docs;
mod foreign_delete;
mod frozen_fields;
mod frozen_fields_in_releases;
mod generated;
mod host_errors;
mod json;
mod large_clusters;
mod layers;
mod limits;
mod lookups;
mod manifests;
mod mass_delete;
mod messages;
mod ownership_claims;
mod properties;
mod release_secrets;
mod releases;
mod remediations;
mod repair;
mod resource_in_use;
mod rule_independence;
mod schema;
mod secret_updates;
mod settings;
mod stored_objects;
mod tools;
mod updates;
mod verdicts;
