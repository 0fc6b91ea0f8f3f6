//! A complete installation, as `kubectl ownership manifests` prints it.
//!
//! The parts that do not depend on the settings are defined once, in `deploy/`. The chart and the plugin both use them.

use anyhow::Result;
use ownership_guard::Settings;
use serde_json::{Value, json};

use crate::grants::{self, Grant, LookupKind};
use crate::{chart, conditions, config_size, fail_closed, large_crds};

const SERVICE_ACCOUNT: &str = include_str!("../../../deploy/base/service-account.yaml");
const FLOW_SCHEMA: &str = include_str!("../../../deploy/base/flow-schema.yaml");
const POLICY_SERVER: &str = include_str!("../../../deploy/base/policy-server.yaml");
const POLICY: &str = include_str!("../../../deploy/base/policy.yaml");
const DELETES_POLICY: &str = include_str!("../../../deploy/base/deletes.yaml");
const UNTIL_ACTIVE: &str = include_str!("../../../deploy/base/until-active.yaml");
const LARGE_CRDS: &str = include_str!("../../../deploy/base/large-crds.yaml");
const AUDIT_POLICY: &str = include_str!("../../../deploy/components/audit-scanner/policy.yaml");
const SCANNER_ACCESS: &str = include_str!("../../../deploy/components/audit-scanner/scanner-access.yaml");

/// The name of the main policy, and of its PolicyServer, ServiceAccount and ClusterRole.
pub const NAME: &str = "ownership-guard";
/// The name of the policy that fails closed.
pub const DELETES_POLICY_NAME: &str = "ownership-guard-deletes";
/// The name of the chart's policy in monitor mode.
pub const MONITOR_POLICY_NAME: &str = "ownership-guard-monitor";

/// The options of an installation. `None` selects the default.
#[derive(Clone, Debug, Default)]
pub struct Installation {
    pub module: String,
    pub mode: Option<String>,
    /// The namespace in which Kubewarden runs.
    pub namespace: Option<String>,
    pub image: Option<String>,
    pub settings: Option<Value>,
    pub lookups: Vec<LookupKind>,
    pub without_secrets: bool,
    pub audit_scanner: bool,
    /// Whether irreversible deletes also fail open. In monitor mode they always do.
    pub fails_open: bool,
}

/// The parts of an installation that depend on the settings.
pub(crate) struct DerivedConfig {
    pub condition: String,
    pub fail_closed_condition: String,
    pub grants: Vec<Grant>,
}

impl Installation {
    /// Returns the settings as the user wrote them, or `{}`.
    pub(crate) fn get_settings_json(&self) -> Value {
        self.settings.clone().unwrap_or(json!({}))
    }

    pub(crate) fn derive_config(&self) -> Result<DerivedConfig> {
        let text = self.get_settings_json().to_string();
        let settings = Settings::parse(text.as_bytes())?;
        let mut grants = grants::collect_grants(&settings, &self.lookups)?;
        if self.without_secrets {
            grants.retain(|grant| !grant.is_secret());
        }
        Ok(DerivedConfig {
            condition: conditions::build_expression(&settings),
            fail_closed_condition: fail_closed::build_expression(&settings),
            grants,
        })
    }

    fn is_fail_closed(&self) -> bool {
        !self.fails_open && self.mode.as_deref() != Some("monitor")
    }

    /// Returns the objects to install, in the order in which to apply them.
    pub fn build_objects(&self) -> Result<Vec<Value>> {
        let config = self.derive_config()?;
        let mut files = vec![SERVICE_ACCOUNT, FLOW_SCHEMA, POLICY_SERVER];
        if self.is_fail_closed() {
            // These precede the main policy, because its condition excludes the deletes that they match.
            files.extend([UNTIL_ACTIVE, LARGE_CRDS, DELETES_POLICY]);
        }
        files.push(POLICY);
        if self.audit_scanner {
            files.extend([SCANNER_ACCESS, AUDIT_POLICY]);
        }
        let mut objects = vec![json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRole",
            "metadata": {"name": NAME},
            "rules": grants::build_role_rules(&config.grants),
        })];
        for file in files {
            objects.extend(parse_objects(file)?);
        }
        for object in &mut objects {
            self.configure_object(object, &config);
        }
        config_size::check_policies(&objects)?;
        Ok(objects)
    }

    /// Sets the fields of `object` that depend on the options or on `config`.
    fn configure_object(&self, object: &mut Value, config: &DerivedConfig) {
        let is_main = object["metadata"]["name"] == NAME;
        let is_for_deletes = object["metadata"]["name"] == DELETES_POLICY_NAME;
        if is_for_deletes && object["kind"] != "ValidatingAdmissionPolicyBinding" {
            object["spec"]["matchConditions"] =
                json!([{"name": fail_closed::NAME, "expression": config.fail_closed_condition}]);
        }
        match object["kind"].as_str().unwrap_or_default() {
            "ServiceAccount" => set_if_some(&mut object["metadata"], "namespace", self.namespace.as_deref()),
            "ClusterRoleBinding" => set_if_some(&mut object["subjects"][0], "namespace", self.namespace.as_deref()),
            "FlowSchema" => {
                let account = &mut object["spec"]["rules"][0]["subjects"][0]["serviceAccount"];
                set_if_some(account, "namespace", self.namespace.as_deref());
            }
            "ValidatingAdmissionPolicy" if is_for_deletes => {
                let expression = self.namespace.as_ref().map(|namespace| format!("'{namespace}'"));
                set_if_some(&mut object["spec"]["variables"][0], "expression", expression);
            }
            "PolicyServer" => set_if_some(&mut object["spec"], "image", self.image.as_deref()),
            "ClusterAdmissionPolicy" => {
                let spec = &mut object["spec"];
                spec["module"] = json!(self.module);
                spec["settings"] = self.get_settings_json();
                spec["contextAwareResources"] = config
                    .grants
                    .iter()
                    .map(|grant| json!({"apiVersion": grant.api_version, "kind": grant.kind}))
                    .collect();
                if is_main {
                    spec["matchConditions"] = json!(self.list_main_conditions(config));
                    set_if_some(spec, "mode", self.mode.as_deref());
                }
            }
            _ => {}
        }
    }

    fn list_main_conditions(&self, config: &DerivedConfig) -> Vec<Value> {
        let mut match_conditions = vec![json!({"name": conditions::NAME, "expression": config.condition})];
        if self.is_fail_closed() {
            let negation = fail_closed::build_negation(&config.fail_closed_condition);
            match_conditions.push(json!({"name": fail_closed::NEGATION_NAME, "expression": negation}));
        }
        match_conditions
    }

    /// Returns chart values for only the options that were set, so that they can be merged over a user's other values.
    pub fn build_chart_values(&self) -> Result<Value> {
        let config = self.derive_config()?;
        let settings = chart::remove_null_members(&self.get_settings_json());
        let mut values = json!({"module": self.module});
        set_if_some(&mut values, "mode", self.mode.as_deref());
        set_if_some(&mut values, "image", self.image.as_deref());
        if self.settings.is_some() {
            values["settings"] = settings.clone();
        }
        if !self.lookups.is_empty() {
            values["lookups"] = json!(self.lookups);
        }
        if self.without_secrets {
            values["readSecrets"] = json!(false);
        }
        if self.audit_scanner {
            values["auditScanner"] = json!({"enabled": true});
        }
        if self.fails_open {
            values["failClosed"] = json!(false);
        }
        values["exactConditions"] =
            chart::build_exact_conditions(&settings, &config.condition, &config.fail_closed_condition)?;
        Ok(values)
    }
}

/// Parses `file`, a file of `deploy/`, and prepends the generated CEL variables to the policy that needs them.
fn parse_objects(file: &str) -> Result<Vec<Value>> {
    let mut objects = serde_saphyr::from_multiple::<Value>(file)?;
    for object in objects.iter_mut().filter(|object| object["metadata"]["name"] == large_crds::NAME) {
        if let Some(Value::Array(variables)) = object.pointer_mut("/spec/variables") {
            variables.splice(..0, large_crds::build_variables());
        }
    }
    Ok(objects)
}

fn set_if_some(object: &mut Value, key: &str, value: Option<impl serde::Serialize>) {
    if let Some(value) = value {
        object[key] = json!(value);
    }
}

/// Returns the parts of each object that do not depend on the settings. The chart merges its values over them.
pub(crate) fn collect_fixed_parts() -> Result<Value> {
    Ok(json!({
        "policy": read_first_object_field(POLICY, "spec")?,
        "deletesPolicy": read_first_object_field(DELETES_POLICY, "spec")?,
        "untilActive": parse_objects(UNTIL_ACTIVE)?,
        "largeCrds": parse_objects(LARGE_CRDS)?,
        "flowSchema": read_first_object_field(FLOW_SCHEMA, "spec")?,
        "server": read_first_object_field(POLICY_SERVER, "spec")?,
        "auditPolicy": read_first_object_field(AUDIT_POLICY, "spec")?,
        "scannerRules": read_first_object_field(SCANNER_ACCESS, "rules")?,
    }))
}

fn read_first_object_field(file: &str, key: &str) -> Result<Value> {
    Ok(parse_objects(file)?.swap_remove(0)[key].take())
}
