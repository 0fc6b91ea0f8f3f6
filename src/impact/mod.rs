//! What a change destroys: its losses, the objects of other owners that it deletes, and the lookup errors that leave
//! either incomplete. The rules decide what these facts lead to.

mod backups;
mod candidate;
mod change_impact;
mod consent;
mod contents;
mod data_owners;
mod dependents;
mod losses;
mod mass_delete;
mod operator_usage;
mod owner_relation;
mod reads;
mod usage;

pub(crate) use backups::Backup;
pub(crate) use candidate::LossCandidate;
pub(crate) use change_impact::Impact;
pub(crate) use dependents::{Dependent, DependentOwner, DependentPolicy, Dependents, may_delete_shared_container};
pub(crate) use losses::{LossSeverity, Losses, Mitigation};
pub(crate) use mass_delete::MassDelete;
pub(crate) use operator_usage::{OperatorUsage, find_operator_usage};
pub(crate) use reads::list_reads;
pub(crate) use usage::{Usage, UsedObject};
