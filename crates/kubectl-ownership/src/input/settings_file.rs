//! Reads the file that `--settings` names.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use ownership_guard::{Action, PluginRule, Settings};
use serde_json::{Map, Value, json};

use super::read_document;

/// The plugin's rules that the settings key `rules` can configure.
const CONFIGURABLE_RULES: [PluginRule; 6] = [
    PluginRule::ReleaseStuck,
    PluginRule::ObjectMissing,
    PluginRule::Leftover,
    PluginRule::FixedField,
    PluginRule::OwnerBlocked,
    PluginRule::OperatorRemoved,
];

/// The configured action of each of [`CONFIGURABLE_RULES`], at the same index.
#[derive(Clone, Copy, Default)]
pub struct PluginRuleActions([Option<Action>; CONFIGURABLE_RULES.len()]);

impl PluginRuleActions {
    /// Returns the configured action of `rule`, or its default.
    pub fn get_action(self, rule: PluginRule) -> Action {
        let index = CONFIGURABLE_RULES.iter().position(|configurable| *configurable == rule);
        let default_action = if rule == PluginRule::FixedField { Action::Deny } else { Action::Warn };
        index.and_then(|index| self.0[index]).unwrap_or(default_action)
    }

    /// Removes the plugin's rules from `settings`, because the policy does not know them, and returns their actions.
    fn extract_from(settings: &mut Value) -> Result<Self> {
        let mut actions = PluginRuleActions::default();
        let Some(rules) = settings.get_mut("rules").and_then(Value::as_object_mut) else { return Ok(actions) };
        for (index, rule) in CONFIGURABLE_RULES.into_iter().enumerate() {
            let Some(value) = rules.remove(rule.id()).filter(|value| !value.is_null()) else { continue };
            match [Action::Deny, Action::Warn, Action::Off].into_iter().find(|action| value == action.name()) {
                None => bail!("rules.{}: expected deny, warn or off", rule.id()),
                action => actions.0[index] = action,
            }
        }
        Ok(actions)
    }
}

/// The settings keys that describe tools and kinds, as opposed to actions, exemptions and hand-overs.
const TOOL_DEFINITION_KEYS: [&str; 4] = ["owners", "releaseKinds", "dataKinds", "copies"];

/// The policy's settings as JSON. It owns the text from which each variant of [`Settings`] borrows.
pub struct SettingsFile {
    pub plugin_rule_actions: PluginRuleActions,
    /// The file name for use in error messages.
    name: String,
    /// The settings without the plugin's rules, or `None` if no file was given.
    pub file_settings: Option<Value>,
    settings_json: String,
    tool_definitions_json: String,
    no_age_threshold_json: String,
}

impl SettingsFile {
    /// Reads the file `path`, which contains either settings or an admission policy with `spec.settings`. Returns the
    /// default settings if `path` is `None`.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(SettingsFile { file_settings: None, ..Self::from_value(String::new(), json!({}))? });
        };
        let mut settings = read_document(path)?;
        // A failed command leaves an empty file, and the defaults may be more lenient than the intended settings.
        ensure!(!settings.is_null(), "{}: the settings file is empty; for the defaults, write {{}}", path.display());
        if settings["kind"].as_str().is_some_and(|kind| kind.ends_with("AdmissionPolicy")) {
            settings = settings["spec"]["settings"].clone();
        }
        if settings.is_null() {
            settings = json!({});
        }
        Self::from_value(path.display().to_string(), settings)
    }

    /// Creates an instance from `settings`. `name` prefixes its error messages.
    pub fn from_value(name: String, mut settings: Value) -> Result<Self> {
        let own_actions = PluginRuleActions::extract_from(&mut settings).map_err(|error| anyhow!("{name}: {error}"))?;
        let mut tool_definitions = Map::new();
        for key in TOOL_DEFINITION_KEYS {
            if let Some(value) = settings.get(key) {
                tool_definitions.insert(key.into(), value.clone());
            }
        }
        Ok(SettingsFile {
            plugin_rule_actions: own_actions,
            name,
            settings_json: settings.to_string(),
            tool_definitions_json: Value::from(tool_definitions).to_string(),
            no_age_threshold_json: remove_age_threshold(settings.clone()).to_string(),
            file_settings: Some(settings),
        })
    }

    /// Returns the settings with `longLivedDays` set to 0, so that data of any age is long-lived.
    pub fn parse_without_age_threshold(&self) -> Result<Settings<'_>> {
        // An invalid `longLivedDays` must still be reported.
        self.parse_settings()?;
        self.parse_json(&self.no_age_threshold_json)
    }

    /// Returns the complete settings.
    pub fn parse_settings(&self) -> Result<Settings<'_>> {
        self.parse_json(&self.settings_json)
    }

    /// Returns settings that contain only the keys in [`TOOL_DEFINITION_KEYS`].
    pub fn parse_tool_definitions(&self) -> Result<Settings<'_>> {
        self.parse_json(&self.tool_definitions_json)
    }

    fn parse_json<'a>(&'a self, json: &'a str) -> Result<Settings<'a>> {
        Settings::parse(json.as_bytes()).map_err(|error| anyhow!("{}: {error}", self.name))
    }
}

/// Returns `settings` with `longLivedDays` set to 0 at the top level and in each override that sets it.
fn remove_age_threshold(mut settings: Value) -> Value {
    const KEY: &str = "longLivedDays";
    if let Some(overrides) = settings.get_mut("overrides").and_then(Value::as_array_mut) {
        for days in overrides.iter_mut().filter_map(|entry| entry.get_mut(KEY)) {
            *days = 0.into();
        }
    }
    if let Some(entries) = settings.as_object_mut() {
        entries.insert(KEY.into(), 0.into());
    }
    settings
}
