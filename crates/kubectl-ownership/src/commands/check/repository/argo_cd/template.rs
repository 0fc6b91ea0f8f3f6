//! Substitutes a generator's parameters into the template of an ApplicationSet.

use anyhow::Result;
use serde_json::{Map, Value};

use super::go_template::render_go_template;
use crate::commands::check::repository::rendering::UnsupportedSource;

/// The parameters that a generator produces for one Application.
pub struct Parameters {
    /// With Go templates the values are nested. Otherwise they are strings with keys such as `path.basename`.
    pub values: Map<String, Value>,
    pub uses_go_template: bool,
}

impl Parameters {
    /// Returns `template` with the parameters substituted into each key and each string.
    pub fn render_value(&self, template: &Value) -> Result<Value> {
        Ok(match template {
            Value::String(text) => self.render_text(text)?.into(),
            Value::Array(items) => items.iter().map(|item| self.render_value(item)).collect::<Result<Value>>()?,
            Value::Object(members) => {
                let mut rendered: Map<String, Value> = Map::new();
                for (key, value) in members {
                    rendered.insert(self.render_text(key)?, self.render_value(value)?);
                }
                rendered.into()
            }
            scalar => scalar.clone(),
        })
    }

    pub fn render_text(&self, template: &str) -> Result<String> {
        if !template.contains("{{") {
            return Ok(template.to_owned());
        }
        if !self.uses_go_template {
            return Ok(self.replace_tags(template));
        }
        render_go_template(template, &self.values)
            .map_err(|error| UnsupportedSource(format!("its Go template cannot be evaluated: {error}")).into())
    }

    /// Replaces each `{{key}}` in `template`. As in Argo CD, a tag with an unknown key is retained.
    fn replace_tags(&self, template: &str) -> String {
        let mut output = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("{{")
            && let Some((tag, after)) = after.split_once("}}")
        {
            output += before;
            match self.values.get(tag.trim()).and_then(Value::as_str) {
                Some(value) => output += value,
                None => output.extend(["{{", tag, "}}"]),
            }
            rest = after;
        }
        output + rest
    }
}

/// Applies the JSON merge patch `patch` to `target`.
pub fn apply_merge_patch(target: &mut Value, patch: &Value) {
    let (Some(members), Some(patch_members)) = (target.as_object_mut(), patch.as_object()) else {
        *target = patch.clone();
        return;
    };
    for (key, value) in patch_members {
        if value.is_null() {
            members.remove(key);
        } else {
            apply_merge_patch(members.entry(key).or_insert(Value::Null), value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(values: Value, uses_go_template: bool, template: &str) -> Result<String> {
        Parameters { values: values.as_object().unwrap().clone(), uses_go_template }.render_text(template)
    }

    #[test]
    fn go_template_that_cannot_be_evaluated_is_an_unsupported_source() {
        assert!(render(json!({}), true, "{{ sha256sum .prune }}").unwrap_err().is::<UnsupportedSource>());
    }

    #[test]
    fn unknown_tag_is_retained_without_go_templates() {
        let rendered = render(json!({"path[0]": "apps"}), false, "{{ path[0] }}/{{other}}/{{").unwrap();
        assert_eq!(rendered, "apps/{{other}}/{{");
    }
}
