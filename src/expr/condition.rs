//! Conditions: tests joined by `&&` and `||`, such as `status.revision || status.phase == Ready`.

use std::cmp::Ordering;

use super::operand::{Operand, validate_operand, visit_values};
use super::path::Path;
use super::scope::{ObjectView, Scope};
use super::template::{list_template_paths, render_template};

/// The operator of one test. `Set` and `Unset` have no right side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Set,
    Unset,
    Equals,
    Differs,
    Exceeds,
    AtLeast,
    Has,
    Lacks,
}

const COMPARISONS: [(&str, Operator); 6] = [
    ("==", Operator::Equals),
    ("!=", Operator::Differs),
    (">", Operator::Exceeds),
    (">=", Operator::AtLeast),
    ("has", Operator::Has),
    ("lacks", Operator::Lacks),
];

struct Test<'t> {
    operand: &'t str,
    operator: Operator,
    /// The template that the operand is compared with, without its quotes.
    right_side: &'t str,
    quote: Option<char>,
    /// Whether `||` precedes this test.
    starts_alternative: bool,
}

/// Returns the index of the first `&&` or `||` in `text`.
fn find_logical_operator(text: &str) -> Option<usize> {
    text.as_bytes().windows(2).position(|pair| pair == b"&&" || pair == b"||")
}

/// Parses the test at the start of `text`. Also returns the rest, which is empty or starts with `&&` or `||`.
fn parse_first_test(text: &str) -> (Test<'_>, &str) {
    let (head, rest) = find_logical_operator(text).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""));
    if let Some(operand) = head.trim_ascii().strip_prefix('!') {
        return (Test::new(operand, Operator::Unset), rest);
    }
    let comparison = head.match_indices(' ').find_map(|(space_index, _)| split_comparison(head, space_index));
    let Some((operand, operator, right_side)) = comparison else {
        return (Test::new(head.trim_ascii(), Operator::Set), rest);
    };
    let test = Test::new(operand, operator);
    // A quoted right side may contain `&&` and `||`, and so extend past `head`.
    match text.get(head.len() - right_side.len()..).and_then(split_quoted) {
        Some((quote, right_side, rest)) => (Test { right_side, quote: Some(quote), ..test }, rest),
        None => (Test { right_side: right_side.trim_ascii_end(), ..test }, rest),
    }
}

/// Returns the operand, the operator and the right side of `test`, if an operator follows the space at `space_index`.
fn split_comparison(test: &str, space_index: usize) -> Option<(&str, Operator, &str)> {
    let (operand, after) = test.split_at_checked(space_index)?;
    let (symbol, right_side) = after.trim_ascii_start().split_once(' ')?;
    let (_, operator) = COMPARISONS.iter().find(|(known, _)| *known == symbol)?;
    let operand = operand.trim_ascii();
    let right_side = right_side.trim_ascii_start();
    if operand.is_empty() || right_side.is_empty() {
        return None;
    }
    Some((operand, *operator, right_side))
}

/// Returns the quote that `text` starts with, the quoted text and the rest. The closing quote is the first one that
/// also ends the test.
fn split_quoted(text: &str) -> Option<(char, &str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let inside = text.get(1..)?;
    for (end, _) in inside.match_indices(quote) {
        let rest = inside.get(end + 1..)?.trim_ascii_start();
        if rest.is_empty() || rest.starts_with("&&") || rest.starts_with("||") {
            return Some((quote, inside.get(..end)?, rest));
        }
    }
    None
}

/// Parses the tests of the condition `text` lazily.
fn parse_tests(text: &str) -> impl Iterator<Item = Test<'_>> {
    let mut next = Some((text, false));
    std::iter::from_fn(move || {
        let (text, starts_alternative) = next?;
        let (test, rest) = parse_first_test(text);
        next = rest.get(2..).map(|after| (after, rest.starts_with('|')));
        Some(Test { starts_alternative, ..test })
    })
}

/// Returns the paths that the condition `text` reads, or its syntax error with the column.
pub fn list_condition_paths(text: &str) -> Result<Vec<Path<'_>>, String> {
    let format_error = |part: &str, error: &str| {
        let before = text.get(..part.as_ptr().addr().saturating_sub(text.as_ptr().addr())).unwrap_or_default();
        format!("{error} (at column {})", before.chars().count() + 1)
    };
    let mut paths = Vec::new();
    let mut follows_comparison = false;
    for Test { operand, operator, right_side, quote, starts_alternative } in parse_tests(text) {
        let hint =
            if operand.contains(['=', '>', '<']) { "; compare with ==, !=, > or >=, between spaces" } else { "" };
        paths.push(validate_operand(operand).map_err(|error| format_error(operand, &(error + hint)))?);
        // No object has a top-level field that starts with a capital letter.
        let is_value = operator == Operator::Set && operand.starts_with(|first: char| first.is_ascii_uppercase());
        if is_value && starts_alternative && follows_comparison {
            let error = "this is read as a path; repeat the comparison, as in a == X || a == Y";
            return Err(format_error(operand, error));
        }
        follows_comparison = !matches!(operator, Operator::Set | Operator::Unset);
        paths.extend(list_template_paths(right_side).map_err(|error| format_error(right_side, &error))?);
        if let Some((word, error)) = find_right_side_error(right_side, quote) {
            return Err(format_error(word, error));
        }
        let is_numeric = matches!(operator, Operator::Exceeds | Operator::AtLeast);
        if is_numeric && !right_side.contains('{') && right_side.parse::<i64>().is_err() {
            return Err(format_error(right_side, "expected an integer after >"));
        }
    }
    Ok(paths)
}

/// Returns the part of `right_side` that was probably not meant as literal text, such as a second test, and the error.
/// Plain words with spaces are valid.
fn find_right_side_error(right_side: &str, quote: Option<char>) -> Option<(&str, &'static str)> {
    const JOIN_ERROR: &str = "this would be compared as text; join tests with && or ||, or put the text in quotes";
    if quote.is_some_and(|quote| !right_side.contains(quote)) {
        return None;
    }
    let words: Vec<&str> = right_side.split_ascii_whitespace().collect();
    let is_conjunction = |word: &str| ["and", "or", "&", "|"].iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_operator =
        |word: &str| word.contains("==") || word.contains("!=") || [">", ">=", "<", "<=", "="].contains(&word);
    let starts_test = |word: &str| {
        ["!", "spec.", "status.", "metadata.", "entry.", "label:", "annotation:"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    // The text may end in `==`, as base64 does.
    let second_operator =
        words.iter().skip(1).find(|word| is_operator(word) && (word.len() <= 2 || !word.ends_with('=')));
    let misspelled_conjunction = words.windows(2).skip(1).find_map(|pair| {
        let &[conjunction, next] = pair else { return None };
        (is_conjunction(conjunction) && (starts_test(next) || second_operator.is_some())).then_some(conjunction)
    });
    match misspelled_conjunction.or(second_operator.copied()) {
        Some(word) => Some((word, JOIN_ERROR)),
        None if quote.is_some() => None,
        None if matches!(right_side, "$old" | "$new") => Some((right_side, "put it in braces, as in {$old}")),
        None => {
            let first = right_side.chars().next().filter(|first| matches!(first, '"' | '\''))?;
            (right_side.matches(first).count() == 1).then_some((right_side, "a quote is not closed"))
        }
    }
}

/// Returns the paths that must have a value for the condition `text` to be true, or none if it has alternatives.
pub fn list_required_condition_paths(text: &str) -> impl Iterator<Item = Path<'_>> {
    let has_alternatives = parse_tests(text).any(|test| test.starts_alternative);
    let needs_value = |test: &Test<'_>| match test.operator {
        Operator::Unset | Operator::Lacks => false,
        Operator::Differs => test.right_side.is_empty(),
        _ => !test.is_emptiness_test(),
    };
    parse_tests(text)
        .filter(move |test| !has_alternatives && needs_value(test))
        .filter_map(|test| validate_operand(test.operand).ok())
}

/// A parsed test whose right side is a literal, for translation to CEL.
pub struct Comparison<'t> {
    pub operand: Operand<'t>,
    pub operator: Operator,
    /// Empty for `Set` and `Unset`.
    pub literal: &'t str,
}

/// Parses the condition `text` into its alternatives, each a conjunction. A test is `None` if its right side is a
/// template, or its operand cannot be parsed as an [`Operand`].
pub fn parse_alternatives(text: &str) -> Vec<Vec<Option<Comparison<'_>>>> {
    let mut alternatives = Vec::new();
    let mut conjunction = Vec::new();
    for test in parse_tests(text) {
        if test.starts_alternative {
            alternatives.push(std::mem::take(&mut conjunction));
        }
        conjunction.push(test.into_comparison());
    }
    alternatives.push(conjunction);
    alternatives
}

/// Returns whether the condition `text` is true in `scope`.
pub fn evaluate_condition(text: &str, scope: Scope<'_, '_>) -> bool {
    let mut is_conjunction_true = true;
    for test in parse_tests(text) {
        if test.starts_alternative {
            if is_conjunction_true {
                return true;
            }
            is_conjunction_true = true;
        }
        is_conjunction_true = is_conjunction_true && test.evaluate(scope);
    }
    is_conjunction_true
}

/// Describes the first alternative of the condition `text` as a clause, such as "it has helm.sh/resource-policy=keep".
fn describe_condition(text: &str) -> String {
    let first_alternative = parse_tests(text).take_while(|test| !test.starts_alternative);
    first_alternative.map(|test| test.describe()).collect::<Vec<_>>().join(" and ")
}

impl ObjectView<'_> {
    /// Describes the first true alternative of `conditions` as a clause. Returns `None` if no condition is true.
    pub fn describe_first_match(&self, conditions: &[&str]) -> Option<String> {
        for condition in conditions {
            if !evaluate_condition(condition, self.scope()) {
                continue;
            }
            if let Some(alternative) =
                condition.split("||").find(|alternative| evaluate_condition(alternative, self.scope()))
            {
                return Some(describe_condition(alternative));
            }
        }
        None
    }

    /// Returns whether `condition` is true for the object. An absent condition is false.
    pub fn satisfies(&self, condition: Option<&str>) -> bool {
        condition.is_some_and(|condition| evaluate_condition(condition, self.scope()))
    }
}

impl<'t> Test<'t> {
    fn new(operand: &'t str, operator: Operator) -> Self {
        Test { operand, operator, right_side: "", quote: None, starts_alternative: false }
    }

    fn into_comparison(self) -> Option<Comparison<'t>> {
        if self.right_side.contains('{') {
            return None;
        }
        Some(Comparison { operand: Operand::parse(self.operand)?, operator: self.operator, literal: self.right_side })
    }

    fn describe(&self) -> String {
        let path = self.operand.split('|').next().unwrap_or_default();
        let key = path.trim_start_matches("label:").trim_start_matches("annotation:");
        match self.operator {
            Operator::Equals if key == "kind" => ["it is a ", self.right_side].concat(),
            Operator::Equals | Operator::Has => ["it has ", key, "=", self.right_side].concat(),
            Operator::Set => ["it has ", key].concat(),
            Operator::Unset => ["it lacks ", key].concat(),
            _ => ["of its ", key].concat(),
        }
    }

    /// Returns whether the right side is `""` or `''`.
    fn is_emptiness_test(&self) -> bool {
        self.quote.is_some() && self.right_side.is_empty()
    }

    /// Returns whether the test is true in `scope`. If the operand has several values, one matching value suffices.
    fn evaluate(&self, scope: Scope<'_, '_>) -> bool {
        match self.operator {
            Operator::Set => self.is_operand_set(scope),
            Operator::Unset => !self.is_operand_set(scope),
            // An absent value equals the empty string.
            Operator::Equals => {
                self.compare_values(scope, |left, right| Some(left) == right).unwrap_or(self.is_emptiness_test())
            }
            Operator::Differs => {
                self.compare_values(scope, |left, right| Some(left) != right).unwrap_or(!self.is_emptiness_test())
            }
            Operator::Exceeds => self.compare_values(scope, is_greater).unwrap_or(false),
            Operator::AtLeast => self.compare_values(scope, is_greater_or_equal).unwrap_or(false),
            Operator::Has => self.compare_values(scope, has_item).unwrap_or(false),
            Operator::Lacks => !self.compare_values(scope, has_item).unwrap_or(false),
        }
    }

    fn is_operand_set(&self, scope: Scope<'_, '_>) -> bool {
        let mut is_set = false;
        visit_values(self.operand, scope, &mut |value| is_set |= value.is_set());
        is_set
    }

    /// Returns whether `predicate` is true for a value of the operand and the rendered right side, or `None` if the
    /// operand has no value.
    fn compare_values(&self, scope: Scope<'_, '_>, predicate: fn(&str, Option<&str>) -> bool) -> Option<bool> {
        let right_side = render_template(self.right_side, scope);
        let mut result = None;
        visit_values(self.operand, scope, &mut |value| {
            if let Some(text) = value.into_text() {
                result = Some(result == Some(true) || predicate(&text, right_side.as_deref()));
            }
        });
        result
    }
}

/// Returns whether the comma-separated `list` contains `expected`.
fn has_item(list: &str, expected: Option<&str>) -> bool {
    list.split(',').any(|item| Some(item.trim_ascii()) == expected)
}

fn is_greater(left: &str, right: Option<&str>) -> bool {
    compare_integers(left, right).is_some_and(Ordering::is_gt)
}

fn is_greater_or_equal(left: &str, right: Option<&str>) -> bool {
    compare_integers(left, right).is_some_and(Ordering::is_ge)
}

/// Returns `None` unless both `left` and `right` are integers.
fn compare_integers(left: &str, right: Option<&str>) -> Option<Ordering> {
    Some(left.parse::<i64>().ok()?.cmp(&right?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::Object;

    const OBJECT: &str = r#"{"metadata": {"name": "web", "labels": {"a/b": "web"}},
        "spec": {"empty": "", "none": null, "list": [], "map": {}, "off": false, "count": 2,
            "text": "a||b && c", "said": "Up and running", "options": "a=1, b=2"},
        "status": {"history": [{"v": 9, "s": "old"}, {"v": 10, "s": "new"}]}}"#;

    fn evaluate(condition: &str) -> bool {
        assert!(list_condition_paths(condition).is_ok(), "{condition}");
        evaluate_condition(condition, ObjectView::new(&Object::parse(OBJECT.as_bytes()).unwrap()).scope())
    }

    #[test]
    fn empty_values_are_not_set() {
        for field in ["empty", "none", "list", "off", "missing"] {
            assert!(evaluate(&format!("!spec.{field}")), "{field}");
        }
        assert!(evaluate("spec.map && spec.count && label:a/b"));
    }

    #[test]
    fn comparisons_accept_literals_and_templates() {
        assert!(evaluate("label:a/b == {metadata.name} && label:a/b == \"web\" && spec.off == false"));
        assert!(evaluate("spec.count > 1 && spec.missing != x"));
        assert!(!evaluate("spec.count > 2 || spec.missing == {spec.none} || label:a/b != web || label:a/b > 0"));
    }

    #[test]
    fn one_matching_list_entry_suffices() {
        assert!(evaluate("status.history[*].s == old && status.history[*].s != old"));
        assert!(evaluate(
            "status.history[max(v)].s == new && status.history[v=9].s == old && status.history[1].v == 10"
        ));
        assert!(!evaluate("status.history[max(v)].s == old || status.history[max(s)]"));
    }

    #[test]
    fn and_binds_tighter_than_or() {
        assert!(evaluate("spec.count || spec.off && spec.off"));
    }

    #[test]
    fn quoted_text_may_contain_operators_and_unquoted_text_spaces() {
        assert!(
            evaluate("spec.text == \"a||b && c\" && spec.count") && evaluate("spec.off || spec.text == 'a||b && c'")
        );
        assert!(!evaluate("spec.text == \"a||b\""));
        assert!(evaluate(
            "spec.said == Up and running && spec.said != it's && spec.said != YQ== && spec.said != a YQ=="
        ));
        assert!(
            evaluate("spec.empty == \"\" && spec.missing == '' && spec.said != ''") && !evaluate("spec.empty != ''")
        );
    }

    #[test]
    fn lists_are_searched_by_item() {
        assert!(evaluate(
            "spec.options has b=2 && spec.options lacks b && status.history[*].s has new && spec.none lacks a"
        ));
        assert!(
            !evaluate("status.history[*].s lacks new") && evaluate("spec.count >= 2") && !evaluate("spec.count >= 3")
        );
    }

    #[test]
    fn ambiguous_conditions_are_rejected_with_their_column() {
        for (text, column) in [
            ("status.phase == Ready and status.x == y", 23),
            ("status.phase == Ready OR status.done", 23),
            ("a == \"x\" and b == \"y\"", 10),
            ("a == x & !b", 8),
            ("a == x, b == y", 11),
            ("a == x and b==y", 8),
            ("a && b == \"x", 11),
            ("a == Ready || Failed", 15),
            ("a != $old", 6),
            ("a && b > c", 10),
            ("a && b..c", 6),
        ] {
            let error = list_condition_paths(text).unwrap_err();
            assert!(error.ends_with(&format!("(at column {column})")), "{text}: {error}");
        }
    }

    #[test]
    fn syntax_errors_are_rejected() {
        for text in ["", "a==b", "a = b", "a && ", "a > many", "a == {b", "a == b}", "a|nope", "!a == b", "(a)"] {
            assert!(list_condition_paths(text).is_err(), "{text}");
        }
    }
}
