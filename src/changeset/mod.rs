//! The changes that a request makes or implies, and who initiates them.

pub mod actor;
pub mod ancestors;
pub mod bodies;
mod candidate_releases;
pub mod cause;
pub mod change_set;
pub mod controller;
mod exemption;
mod helm_release;
mod merge;
pub mod object_change;
pub mod prune;
mod release_updates;
mod scale;
mod sibling_deletes;
mod uninstall;
pub mod visitor;
