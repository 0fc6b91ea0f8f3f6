//! The precedence between the rules that report losses.

use super::configured_severity::get_max_severity;
use super::{data_loss, resource_in_use, unconfirmed_delete};
use crate::domain::Rule;
use crate::impact::{LossCandidate, LossSeverity};

/// Returns the severity of `candidate` and the rule that reports it: `unconfirmed-delete` if it denies while `data-loss`
/// does not, or if `data-loss` ignores the candidate, and otherwise `data-loss`. `resource-in-use` reports
/// what both ignore.
pub fn classify_loss(candidate: &LossCandidate<'_, '_>) -> (LossSeverity, Rule) {
    let change = candidate.actor.change;
    let get_limit = |rule: Rule| get_max_severity(change, rule, &candidate.object);
    let by_data_loss = data_loss::classify(candidate).min(get_limit(Rule::DataLoss));
    if by_data_loss == LossSeverity::Blocking {
        return (by_data_loss, Rule::DataLoss);
    }
    let by_age = unconfirmed_delete::classify(candidate).min(get_limit(Rule::UnconfirmedDelete));
    if by_age == LossSeverity::Ignored && by_data_loss == LossSeverity::Ignored {
        let limit = get_limit(Rule::ResourceInUse);
        let severity =
            if limit == LossSeverity::Ignored { limit } else { resource_in_use::classify(candidate).min(limit) };
        (severity, Rule::ResourceInUse)
    } else if by_age == LossSeverity::Blocking || by_data_loss == LossSeverity::Ignored {
        (by_age, Rule::UnconfirmedDelete)
    } else {
        (by_data_loss, Rule::DataLoss)
    }
}
