//! Parses a denial that a controller or Helm has stored in the cluster. It may come from any version of the policy, so
//! the parser relies only on the `[rule-id]` tag and on the structure of the lines.

use ownership_guard::hand_over;
use ownership_guard::rules::Rule;
use ownership_guard::text::sanitize_text;

/// The end of the API server's prefix for a webhook's denial, and the start of the first `[rule-id]` tag.
const DENIAL_PREFIX: &str = "denied the request: [";

/// The start and the end of the command that reads a Secret's value into a shell variable.
const READ_VALUE_PREFIX: &str = "OLD_VALUE=$(kubectl get ";
const READ_VALUE_SUFFIX: &str = " | base64 -d)";

const MAX_LINE_CHARACTERS: usize = 1000;
const MAX_REMEDIATION_LINES: usize = 5;

/// The first denial in an error message.
pub(super) struct StoredDenial<'a> {
    pub rule: Rule,
    /// The rest of the error message, after the tag.
    text: &'a str,
}

/// Returns whether `message` quotes a webhook's denial that starts with a tag.
pub(super) fn contains_denial(message: &str) -> bool {
    message.contains(DENIAL_PREFIX)
}

impl<'a> StoredDenial<'a> {
    /// Returns the first denial in `message`, or `None` if there is none or its tag is no rule of the policy.
    pub fn parse(message: &'a str) -> Option<Self> {
        let (_, tagged_text) = message.split_once(DENIAL_PREFIX)?;
        let (rule_id, text) = tagged_text.split_once(']')?;
        let rule = Rule::all().find(|rule| rule.id() == rule_id)?;
        Some(StoredDenial { rule, text: text.strip_prefix(' ').unwrap_or(text) })
    }

    /// Returns the lines before the next denial.
    fn lines(&self) -> impl Iterator<Item = &'a str> {
        self.text.lines().take_while(|line| !contains_denial(line))
    }

    /// Returns the first line, which describes the fault, in printable form.
    pub fn get_description(&self) -> String {
        sanitize_line(self.lines().next().unwrap_or_default())
    }

    /// Returns the untagged lines after the description, in printable form and in their original order. If there are
    /// more than [`MAX_REMEDIATION_LINES`], those with a command or an annotation take precedence.
    pub fn list_remediation_lines(&self) -> Vec<String> {
        // The denial ends at an empty line. A line that starts with `[` is another diagnostic, and any other line
        // without an initial capital was appended by the client.
        let lines = self.lines().skip(1).take_while(|line| !line.is_empty());
        let sentences = lines.filter(|line| line.starts_with(|first: char| first.is_ascii_uppercase()));
        let mut indexed_lines: Vec<(usize, &str)> = sentences.enumerate().collect();
        indexed_lines.sort_by_key(|(_, line)| !has_command(line) && !has_manifest_annotation(line));
        indexed_lines.truncate(MAX_REMEDIATION_LINES);
        indexed_lines.sort_unstable();
        indexed_lines.into_iter().map(|(_, line)| sanitize_line(line)).collect()
    }
}

/// Returns whether `line` has the form `advice: command`.
fn has_command(line: &str) -> bool {
    [": kubectl ", ": helm ", ": flux ", ": argocd ", READ_VALUE_PREFIX].iter().any(|prefix| line.contains(prefix))
}

/// Returns whether `line` contains the hand-over annotation as a line of YAML.
pub(super) fn has_manifest_annotation(line: &str) -> bool {
    line.contains(&format!(": {}: \"", hand_over::ANNOTATION))
}

/// Truncates `line` and removes the characters that are unsafe to print.
fn sanitize_line(line: &str) -> String {
    line.chars().take(MAX_LINE_CHARACTERS).map(|character| sanitize_text(&character.to_string())).collect()
}

/// Splits `line` into its advice and its command: `kubectl annotate`, `kubectl patch`, or the read of a Secret's value.
///
/// Any user who may write a status controls this text, so it is a command only if a shell would run nothing else.
pub(super) fn split_command(line: &str) -> Option<(&str, &str)> {
    if let Some((advice, remainder)) = line.split_once(&format!(": {READ_VALUE_PREFIX}")) {
        let (arguments, _) = remainder.split_once(READ_VALUE_SUFFIX)?;
        let command_length = READ_VALUE_PREFIX.len() + arguments.len() + READ_VALUE_SUFFIX.len();
        let command = &line[advice.len() + ": ".len()..][..command_length];
        return has_only_literal_arguments(arguments).then_some((advice, command));
    }
    let (advice, _) = line.split_once(": kubectl annotate ").or(line.split_once(": kubectl patch "))?;
    let remainder = &line[advice.len() + ": ".len()..];
    // The controller may have appended its own text after the last quoted argument.
    let command = remainder.rfind('\'').map_or(remainder, |index| &remainder[..=index]);
    has_only_literal_arguments(command).then_some((advice, command))
}

/// Returns whether a shell would expand nothing in `command`, and would run no second command.
fn has_only_literal_arguments(command: &str) -> bool {
    let mut unquoted_characters = command.split('\'').step_by(2).flat_map(str::chars);
    let is_safe =
        unquoted_characters.all(|character| character.is_ascii_alphanumeric() || " -_./:=,".contains(character));
    let has_balanced_quotes = command.matches('\'').count().is_multiple_of(2);
    is_safe && has_balanced_quotes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remediation_lines_are_selected_by_structure() {
        let message = "webhook denied the request: [takeover] First.\n[data-loss] Second.\nAny wording: kubectl patch a\n\
                       (retried 5 times)\n\nLast Helm logs:";
        let denial = StoredDenial::parse(message).unwrap();
        assert_eq!(denial.rule, Rule::Takeover);
        assert_eq!(denial.get_description(), "First.");
        assert_eq!(denial.list_remediation_lines(), ["Any wording: kubectl patch a"]);
    }

    #[test]
    fn commands_and_annotations_take_precedence_over_other_lines() {
        let annotation = format!("In Git: {}: \"a -> b\"", hand_over::ANNOTATION);
        let notes = "The same applies to b.\n".repeat(MAX_REMEDIATION_LINES);
        let message = format!("denied the request: [takeover] First.\n{notes}Run: kubectl annotate a\n{annotation}\n");
        let lines = StoredDenial::parse(&message).unwrap().list_remediation_lines();
        assert_eq!(lines.len(), MAX_REMEDIATION_LINES);
        assert_eq!(lines[2..], ["The same applies to b.", "Run: kubectl annotate a", &annotation]);
    }

    #[test]
    fn denial_with_unknown_tag_is_ignored() {
        assert!(StoredDenial::parse("webhook denied the request: [other-policy] Text.").is_none());
    }
}
