//! Rules on deletes.

mod configured_severity;
pub mod data_loss;
mod failed_lookup;
pub mod foreign_delete;
mod keep_advice;
pub mod loss_classifier;
mod loss_report;
pub mod mass_delete;
mod match_conditions;
pub mod resource_in_use;
pub mod shared_delete;
pub mod suggested_consent;
pub mod unconfirmed_delete;
