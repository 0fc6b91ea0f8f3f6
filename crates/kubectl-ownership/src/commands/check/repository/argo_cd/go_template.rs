//! Evaluates the Go templates of an ApplicationSet, with limits on time and memory. A pull request is untrusted input.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gotmpl::{Result, Template, TemplateError, Value};

const MAX_NAME_LENGTH: usize = 253;
/// The maximum number of bytes that the functions and the output of one template may produce in total.
const MAX_PRODUCED_BYTES: usize = 16 << 20;
/// The number of bytes that a call counts as, in addition to its arguments.
const BYTES_PER_CALL: usize = 128;
const MAX_RANGE_ITERATIONS: u64 = 10_000;
/// The maximum width of one verb of `printf`.
const MAX_VERB_BYTES: usize = u16::MAX as usize;
/// The function that each named template calls first, so that its invocations consume the budget.
const INVOCATION_FUNCTION: &str = "ownershipGuardCountInvocation";

type Function = fn(&[Value]) -> Result<Value>;

/// Go's functions whose result may be larger than their arguments, and the available functions of Sprig and Argo CD.
const FUNCTIONS: [(&str, Function); 19] = [
    (INVOCATION_FUNCTION, |_| Ok(Value::String("".into()))),
    ("print", |arguments| call_built_in("print", arguments)),
    ("printf", |arguments| call_built_in("printf", arguments)),
    ("println", |arguments| call_built_in("println", arguments)),
    ("html", |arguments| call_built_in("html", arguments)),
    ("js", |arguments| call_built_in("js", arguments)),
    ("urlquery", |arguments| call_built_in("urlquery", arguments)),
    ("default", select_default),
    ("lower", |arguments| transform_strings(arguments, |[text]| text.to_lowercase())),
    ("upper", |arguments| transform_strings(arguments, |[text]| text.to_uppercase())),
    ("trim", |arguments| transform_strings(arguments, |[text]| text.trim().to_owned())),
    ("toString", |arguments| transform_strings(arguments, |[text]| text.to_owned())),
    ("quote", |arguments| transform_strings(arguments, |[text]| serde_json::Value::from(text).to_string())),
    ("normalize", |arguments| transform_strings(arguments, |[text]| normalize_name(text))),
    ("replace", |arguments| transform_strings(arguments, |[old, new, text]| text.replace(old, new))),
    ("trimPrefix", |arguments| {
        transform_strings(arguments, |[prefix, text]| text.strip_prefix(prefix).unwrap_or(text).to_owned())
    }),
    ("trimSuffix", |arguments| {
        transform_strings(arguments, |[suffix, text]| text.strip_suffix(suffix).unwrap_or(text).to_owned())
    }),
    ("hasPrefix", |arguments| format_arguments(arguments).map(|[prefix, text]| Value::Bool(text.starts_with(&prefix)))),
    ("contains", |arguments| format_arguments(arguments).map(|[part, text]| Value::Bool(text.contains(&part)))),
];

/// Returns the output of the template `text` for `data`.
pub fn render_go_template(text: &str, data: &serde_json::Map<String, serde_json::Value>) -> Result<String> {
    let budget = Budget(Arc::new(AtomicUsize::new(MAX_PRODUCED_BYTES)));
    let mut template = Template::new("").max_range_iters(MAX_RANGE_ITERATIONS);
    for (name, function) in FUNCTIONS {
        let budget = budget.clone();
        template = template.func(name, move |arguments| {
            budget.consume_for_call(name, arguments)?;
            function(arguments)
        });
    }
    let template = count_invocations(template.parse(text)?)?;
    let mut output = BoundedOutput { text: String::new(), budget };
    template.execute_fmt(&mut output, &gotmpl::to_value(data)?)?;
    Ok(output.text)
}

/// Returns `template` with a call of [`INVOCATION_FUNCTION`] at the start of each named template. Templates that invoke
/// each other twice take exponential time within the limit on recursion.
fn count_invocations(mut template: Template) -> Result<Template> {
    let names: Vec<String> = template.templates().into_iter().map(str::to_owned).collect();
    for name in names {
        let prologue = Template::new("").parse(&["{{define `call`}}{{", INVOCATION_FUNCTION, "}}{{end}}"].concat())?;
        if let (Some(call), Some(body)) = (prologue.lookup("call"), template.lookup(&name)) {
            let mut tree = call.clone();
            tree.nodes.extend(body.nodes.iter().cloned());
            template = template.add_parse_tree(&name, tree);
        }
    }
    Ok(template)
}

/// The number of bytes that one template may still produce.
#[derive(Clone)]
struct Budget(Arc<AtomicUsize>);

impl Budget {
    fn consume(&self, byte_count: usize) -> Result<()> {
        match self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |remaining| remaining.checked_sub(byte_count)) {
            Ok(_) => Ok(()),
            Err(_) => Err(TemplateError::Exec(format!("it exceeds the limit of {} MiB", MAX_PRODUCED_BYTES >> 20))),
        }
    }

    /// Consumes the size of the result of the function `name`, up to a constant factor, before that is allocated.
    fn consume_for_call(&self, name: &str, arguments: &[Value]) -> Result<()> {
        self.consume(BYTES_PER_CALL)?;
        let mut texts: Vec<String> = Vec::new();
        for argument in arguments {
            let text = format_argument(argument);
            self.consume(text.len())?;
            texts.push(text);
        }
        match (name, &texts[..]) {
            ("replace", [old, new, text]) => self.consume(text.matches(old.as_str()).count().saturating_mul(new.len())),
            ("printf", [format, operands @ ..]) => {
                let verb_bytes = operands.iter().map(String::len).fold(MAX_VERB_BYTES, usize::max);
                let is_repeating = |specifier: &&str| specifier.starts_with(|next: char| !next.is_ascii_alphabetic());
                // A verb without flags prints one operand, which has been counted.
                self.consume(format.split('%').skip(1).filter(is_repeating).count().saturating_mul(verb_bytes))
            }
            _ => Ok(()),
        }
    }
}

/// The output of a template. A write fails once `budget` is exhausted.
struct BoundedOutput {
    text: String,
    budget: Budget,
}

impl fmt::Write for BoundedOutput {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.budget.consume(text.len()).map_err(|_| fmt::Error)?;
        self.text.write_str(text)
    }
}

/// Calls Go's function `name`, which the crate exposes only to templates.
fn call_built_in(name: &str, arguments: &[Value]) -> Result<Value> {
    let operands: String = (0..arguments.len()).map(|index| format!(" (index . {index})")).collect();
    let output = gotmpl::execute(&["{{", name, &operands, "}}"].concat(), &Value::List(arguments.into()))?;
    Ok(Value::String(output.into()))
}

/// Returns `argument` as an action prints it.
fn format_argument(argument: &Value) -> String {
    if matches!(argument, Value::Nil) { "<no value>".into() } else { argument.to_string() }
}

/// Returns `arguments` as strings. Fails unless there are `N` of them.
fn format_arguments<const N: usize>(arguments: &[Value]) -> Result<[String; N]> {
    let arguments: &[Value; N] =
        arguments.as_array().ok_or_else(|| TemplateError::Exec(format!("expected {N} arguments")))?;
    Ok(arguments.each_ref().map(format_argument))
}

/// Calls `function` with `arguments` as strings. Fails unless there are `N` of them.
fn transform_strings<const N: usize>(arguments: &[Value], function: fn([&str; N]) -> String) -> Result<Value> {
    let strings: [String; N] = format_arguments(arguments)?;
    Ok(Value::String(function(strings.each_ref().map(String::as_str)).into()))
}

/// Implements Sprig's `default`, which returns its second argument unless that is empty.
fn select_default(arguments: &[Value]) -> Result<Value> {
    let [default, value] = arguments else { return Err(TemplateError::Exec("expected 2 arguments".into())) };
    Ok(if value.is_truthy() { value } else { default }.clone())
}

/// Returns `name` as a DNS subdomain, as Argo CD's `normalize` does.
pub fn normalize_name(name: &str) -> String {
    let is_invalid = |character: char| !matches!(character, 'a'..='z' | '0'..='9' | '-' | '.');
    let mut normalized = name.to_lowercase().replace(is_invalid, "-");
    normalized.truncate(MAX_NAME_LENGTH);
    normalized.trim_matches(['-', '.']).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(text: &str) -> Result<String> {
        let data = json!({"path": {"basename": "My_Shop", "segments": ["apps", "prod"]}, "prune": true, "größe": 2});
        render_go_template(text, data.as_object().unwrap())
    }

    #[test]
    fn pipelines_conditions_and_named_templates_are_evaluated() {
        for (text, expected) in [
            ("{{ index .path.segments 1 }}-{{.path.basename | normalize}}", "prod-my-shop"),
            (r#"{{ .namespace | default "web" }} {{ default "web" .path.basename }}"#, "web My_Shop"),
            (r#"{{- if eq .path.basename "x" }}a{{ else if .prune }}b{{ end -}} "#, "b"),
            (r#"{{ .path.basename | replace "_" "" | trimPrefix "My" | lower }}"#, "shop"),
            (r#"{{ printf "%s-%03d" .path.basename .größe }} {{ print "é" 1 2 }}"#, "My_Shop-002 é1 2"),
            (r#"{{define "a"}}<{{.}}>{{end}}{{range .path.segments}}{{template "a" .}}{{end}}"#, "<apps><prod>"),
        ] {
            assert_eq!(render(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn malformed_template_is_an_error() {
        for text in ["{{ .path", "{{ 1", "{{ ", "{{ é }}", "{{ .path.basename “a” }}", "{{ sha256sum .prune }}"] {
            assert!(render(text).is_err(), "{text}");
        }
    }

    #[test]
    fn template_that_exceeds_a_limit_is_an_error() {
        let define_doubling = |index: usize| {
            format!(r#"{{{{define "{index}"}}}}{0}{0}{{{{end}}}}"#, format_args!(r#"{{{{template "{}"}}}}"#, index + 1))
        };
        let doubling_templates: String = (0..60).map(define_doubling).collect();
        for text in [
            format!("{{{{ {}1{} }}}}", "(".repeat(50_000), ")".repeat(50_000)),
            r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#.into(),
            doubling_templates + r#"{{define "60"}}{{$a := 1}}{{end}}{{template "0"}}"#,
            "{{range 9999}}{{range 9999}}{{end}}{{end}}".into(),
            r#"{{$a := "a"}}{{range 99}}{{$a = print $a $a}}{{end}}"#.into(),
            r#"{{$a := "aa"}}{{range 99}}{{$a = replace "" $a $a}}{{end}}"#.into(),
            r#"{{$a := "%[1]s%[1]s"}}{{range 99}}{{$a = printf $a $a}}{{end}}"#.into(),
            r#"{{$a := "\\"}}{{range 99}}{{$a = js $a}}{{end}}"#.into(),
            r#"{{$a := printf "%60000d" 1}}{{range 9999}}{{$a}}{{end}}"#.into(),
        ] {
            assert!(render(&text).is_err(), "{text}");
        }
    }
}
