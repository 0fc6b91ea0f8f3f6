//! One GitOps scenario: a Git repository, a Namespace of the same name, and the resources that deploy from the
//! repository.
//!
//! In a manifest or a script, `$NAME` is replaced with the name of the scenario, and `$FORGE` with the URL of the Git
//! server.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cluster::{AuditEvent, CommandOutput, CommandResult, get_repository_root, wait_until};
use crate::gitops::prediction::PredictionVerifier;
use crate::gitops::state::{self, GitOpsResource};
use crate::gitops::{GitOpsCluster, flux, recording};
use crate::objects::*;
use crate::plugin::find_plugin_executable;

/// The variant of a scenario in which a change would delete data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScenarioVariant {
    /// The policy is not installed, so the data is deleted.
    Unguarded,
    /// The policy denies the change, and the user retains the data.
    Retain,
    /// The policy denies the change, and the user confirms the deletion.
    Consent,
}

/// One test's repository and Namespace. When it is dropped, it asserts that the predictions of `check` were correct.
pub struct GitOpsScenario<'a> {
    pub environment: &'a GitOpsCluster,
    pub name: String,
    pub variant: ScenarioVariant,
    /// One sentence, which becomes the `why` of the recorded cases.
    description: &'static str,
    commit: RefCell<String>,
    verifier: RefCell<PredictionVerifier>,
}

impl<'a> GitOpsScenario<'a> {
    /// Creates the scenario's Namespace and an empty repository.
    pub fn new(site: &'a GitOpsCluster, name: &str, way: ScenarioVariant, description: &'static str) -> Self {
        let name = name.replace('_', "-");
        let scenario = Self {
            environment: site,
            name,
            variant: way,
            description,
            commit: RefCell::default(),
            verifier: RefCell::default(),
        };
        site.cluster.create_namespace(&scenario.name);
        scenario.run_checked("git init --quiet --initial-branch=main forge/git/$NAME");
        scenario
    }

    /// Runs `script` after replacing `$NAME` and `$FORGE`.
    pub fn run_script(&self, script: &str) -> CommandResult {
        self.environment.cluster.run_script(&self.expand_variables(script))
    }

    /// Runs `script` as [`Self::run_script`] does, and asserts that it succeeds.
    #[track_caller]
    pub fn run_checked(&self, script: &str) -> CommandOutput {
        self.run_script(script).assert_success()
    }

    /// Returns the output of `kubectl get -n $NAME ARGUMENTS -o json`.
    #[track_caller]
    pub fn get_json(&self, arguments: &str) -> Value {
        self.environment.cluster.get_json(&self.expand_variables(&format!("-n $NAME {arguments}")))
    }

    /// Returns whether `object` exists, even if it is terminating.
    pub fn has_object(&self, object: &str) -> bool {
        self.run_script(&format!("kubectl get -n $NAME {object}")).success
    }

    /// Applies `objects` with kubectl instead of through Git, and asserts that there is no diagnostic.
    #[track_caller]
    pub fn apply_manually(&self, objects: &[Value]) {
        for object in objects {
            let object: Value = serde_json::from_str(&self.expand_variables(&object.to_string())).expect("JSON");
            // A manually applied PVC simulates one that an operator created, which is in no manifest.
            if object["kind"] != "PersistentVolumeClaim" {
                self.verifier.borrow_mut().manual_objects.insert(object.format_object_id(), object);
            }
        }
        self.predict_change(None);
        self.environment
            .cluster
            .run_script_with_input("kubectl apply -f -", &self.expand_variables(&build_list(objects).to_string()))
            .assert_accepted();
    }

    /// Deletes `object` with kubectl, without waiting. `object` is `KIND/NAME`, optionally followed by `-n NAMESPACE`.
    pub fn delete_manually(&self, object: &str) -> CommandResult {
        let object = self.expand_variables(&if object.contains(" -n ") {
            object.to_owned()
        } else {
            format!("{object} -n $NAME")
        });
        self.predict_change(Some(&object));
        let result = self.run_script(&format!("kubectl delete {object} --wait=false"));
        if let Some(rule) = parse_denying_rule(&result.stderr) {
            self.verifier.borrow_mut().record_denial(rule);
        }
        result
    }

    /// Runs `check` on the next change. This is skipped without the policy, and on a dedicated cluster, where Flux or
    /// Argo CD deploys itself and the input is too large to record.
    fn predict_change(&self, deleted: Option<&str>) {
        if self.variant != ScenarioVariant::Unguarded
            && self.environment.webhook.is_some()
            && !self.has_dedicated_cluster()
        {
            self.verifier.borrow_mut().predict_change(self.environment, &self.name, deleted);
        }
    }

    /// Returns the JSON output of `check` for the change in progress.
    pub fn get_check_report(&self) -> Value {
        self.verifier.borrow().get_report()
    }

    /// Returns the first command that `scan` prints for a finding of `rule` in the scenario's Namespace.
    #[track_caller]
    pub fn get_scan_command(&self, rule: &str) -> String {
        let mut command = None;
        wait_until(&format!("scan reports {rule}"), || {
            let output =
                self.run_script(&format!("'{}' scan -n $NAME -o json", find_plugin_executable().display())).stdout;
            let report: Value = serde_json::from_str(&output).expect("scan prints JSON");
            let finding = report["findings"].expect_items().find(|finding| finding["rule"] == rule);
            command = finding.map(|finding| finding.get_str("/waysOut/0/command").to_owned());
            command.is_some()
        });
        command.unwrap_or_default()
    }

    /// Stops tracking the change in progress, because it has failed or was amended manually, which `check` cannot
    /// predict. A denial that has already occurred is still compared with the prediction.
    pub fn abandon_prediction(&self) {
        let mut verifier = self.verifier.borrow_mut();
        verifier.record_failure();
        verifier.verify_prediction(self.environment, &self.name, false);
    }

    /// Replaces the manifests in `directory` of the repository with `objects`.
    pub fn write_manifests(&self, directory: &str, objects: &[Value]) -> &Self {
        let path = format!("git/{}/{directory}/objects.yaml", self.name);
        self.environment.git_server.publish_file(&path, &self.expand_variables(&format_yaml_documents(objects)));
        self
    }

    /// Copies the chart `app` to `directory` of the repository.
    pub fn write_chart(&self, directory: &str) -> &Self {
        let chart = get_repository_root().join("crates/testkit/fixtures/gitops-app");
        self.run_checked(&format!("cp -r '{}' forge/git/$NAME/{directory}", chart.display()));
        self
    }

    /// Commits the working tree, and annotates the resources so that the controllers fetch the commit.
    pub fn push_commit(&self) -> &Self {
        self.predict_change(None);
        let script = "cd forge/git/$NAME; git add --all
            git -c user.name=test -c user.email=test@example.invalid commit --quiet --allow-empty --message=change
            git rev-parse HEAD";
        self.commit.replace(self.run_checked(script).stdout.trim().to_owned());
        for resource in self.list_resources() {
            if let Some((key, value)) = resource.get_refresh_annotation(&self.head_commit()) {
                let patch = json!({"metadata": {"annotations": {key: value}}});
                self.environment.cluster.api().send_request("PATCH", &resource.format_api_path(), &patch);
            }
        }
        self
    }

    /// Makes the Pods in `namespace` ready, until `deployment_count` Deployments there are.
    #[track_caller]
    pub fn start_pods(&self, namespace: &str, deployment_count: usize) {
        self.environment.cluster.start_pods(&self.expand_variables(namespace), deployment_count);
    }

    /// Returns the hash of the last commit.
    pub fn head_commit(&self) -> String {
        self.commit.borrow().clone()
    }

    /// Makes `numbers` the open pull requests of the repository.
    pub fn set_pull_requests(&self, numbers: &[u32]) {
        self.verifier.borrow_mut().pull_requests = numbers.into();
        self.environment.git_server.set_pull_requests(&self.name, numbers, &self.head_commit());
    }

    /// Commits, creates the Kustomization `root` for the directory `root`, and waits until it is reconciled.
    pub fn bootstrap_flux(&self) {
        self.push_commit().apply_manually(&flux::build_sources());
        self.apply_manually(&[flux::build_flux_kustomization("root", "root")]);
        self.wait_until_reconciled();
    }

    /// Waits until every resource is ready at the last commit, and verifies the prediction of `check`.
    #[track_caller]
    pub fn wait_until_reconciled(&self) {
        // Require two consecutive successes: one list can show a parent and its child each in the state before the
        // other's update.
        let mut consecutive_count = 0;
        wait_until("every resource is ready", || {
            consecutive_count = if self.is_reconciled() { consecutive_count + 1 } else { 0 };
            consecutive_count == 2
        });
        self.verifier.borrow_mut().verify_prediction(self.environment, &self.name, true);
    }

    fn is_reconciled(&self) -> bool {
        self.list_resources().iter().all(|resource| resource.is_ready(&self.head_commit()))
    }

    /// Waits until a status message of `resource_id`, such as `Kustomization/root`, contains `substring`, and returns
    /// it.
    #[track_caller]
    pub fn wait_for_status_message(&self, resource_id: &str, substring: &str) -> String {
        let mut message = None;
        wait_until(&format!("the status of {resource_id} contains {substring}"), || {
            message = self.find_status_message(resource_id, substring);
            message.is_some()
        });
        let message = message.unwrap_or_default();
        let rule = parse_denying_rule(&message);
        if let Some(rule) = rule {
            self.verifier.borrow_mut().record_denial(rule);
        }
        if rule.is_none() || self.variant == ScenarioVariant::Retain {
            self.abandon_prediction();
        }
        message
    }

    fn find_status_message(&self, resource_id: &str, substring: &str) -> Option<String> {
        let resources = self.list_resources();
        let resource = resources.iter().find(|resource| resource.format_short_id(&self.name) == resource_id)?;
        resource.list_status_messages().into_iter().find(|message| message.contains(substring)).map(str::to_owned)
    }

    /// Waits until the status of `resource_id` shows a denial by `rule`, asserts that `at_risk` is intact, and returns
    /// the message. Returns `None` immediately in the variant without the policy.
    #[track_caller]
    pub fn wait_for_denial(&self, resource_id: &str, rule: &str, at_risk: &TrackedObject) -> Option<String> {
        if self.variant == ScenarioVariant::Unguarded {
            return None;
        }
        let message = self.wait_for_status_message(resource_id, &format!("[{rule}]"));
        println!("{resource_id}: {message}\n");
        assert!(at_risk.is_intact(), "{} was deleted", at_risk.object);
        Some(message)
    }

    /// Calls [`Self::wait_for_denial`], and then runs the remediation in the message that matches the scenario's
    /// variant.
    #[track_caller]
    pub fn remediate_denial(&self, resource_id: &str, rule: &str, at_risk: &TrackedObject) {
        if let Some(message) = self.wait_for_denial(resource_id, rule, at_risk) {
            if self.variant == ScenarioVariant::Retain {
                self.run_remediation(&message, "To keep");
            } else {
                self.run_hand_over(&message);
            }
        }
    }

    /// Calls [`Self::remediate_denial`] and [`Self::assert_outcome`], for a denial that one remediation resolves.
    #[track_caller]
    pub fn remediate_and_assert_outcome(&self, resource_id: &str, rule: &str, at_risk: &TrackedObject) {
        self.remediate_denial(resource_id, rule, at_risk);
        self.assert_outcome(at_risk);
    }

    /// Like [`Self::remediate_and_assert_outcome`], where the pruned resource `old` has a successor. It also waits
    /// until `old` is deleted.
    #[track_caller]
    pub fn remediate_rename_and_assert_outcome(&self, resource_id: &str, at_risk: &TrackedObject, old: &TrackedObject) {
        self.remediate_denial(resource_id, "data-loss", at_risk);
        old.wait_until_deleted();
        self.assert_outcome(at_risk);
    }

    /// Runs the `kubectl` command in each line of `message` that starts with `prefix`.
    #[track_caller]
    pub fn run_remediation(&self, message: &str, prefix: &str) {
        self.run_selected_commands(message, &|line| line.starts_with(prefix));
    }

    /// Runs each `kubectl` command in `message` that sets the hand-over annotation, with a hand-over or a consent.
    #[track_caller]
    pub fn run_hand_over(&self, message: &str) {
        // The second label is that of the last release, whose denial may remain in a status after an upgrade.
        let has_label = |line: &str| line.starts_with("To ") || line.starts_with("If intended");
        self.run_selected_commands(message, &|line| has_label(line) && line.contains(" ownership-guard/hand-over="));
    }

    #[track_caller]
    fn run_selected_commands(&self, message: &str, is_selected: &dyn Fn(&str) -> bool) {
        let mut commands = Vec::new();
        for line in message.lines().filter(|line| is_selected(line)) {
            if let Some((_, arguments)) = line.split_once(": kubectl ") {
                commands.push(format!("kubectl {arguments}"));
            }
        }
        assert!(!commands.is_empty(), "no selected line has a command in {message}");
        self.run_script(&commands.join("\n")).assert_accepted();
    }

    /// Waits until `object`, such as `pvc/data`, exists and is not `Pending`, and records its uid.
    #[track_caller]
    pub fn track_object(&self, object: &str) -> TrackedObject<'_> {
        let mut stored = Value::Null;
        wait_until(&format!("{object} exists"), || {
            stored = self.find_object(object);
            !stored.is_null() && stored["status"]["phase"] != "Pending"
        });
        TrackedObject { scenario: self, object: object.to_owned(), uid: stored["metadata"]["uid"].take() }
    }

    /// Returns `object`, or null if it or its kind does not exist.
    fn find_object(&self, object: &str) -> Value {
        let result = self.run_script(&format!("kubectl get -n $NAME {object} -o json"));
        assert!(
            result.success
                || ["NotFound", "have a resource type"].iter().any(|message| result.stderr.contains(message)),
            "{result}"
        );
        serde_json::from_str(&result.stdout).unwrap_or_default()
    }

    /// Waits until every resource is reconciled. Asserts that `at_risk` is intact only in the `Retain` variant, and that
    /// there was a denial unless the variant is `Unguarded`.
    #[track_caller]
    pub fn assert_outcome(&self, at_risk: &TrackedObject) {
        if self.variant != ScenarioVariant::Retain {
            at_risk.wait_until_deleted();
        }
        self.wait_until_reconciled();
        assert_eq!(at_risk.is_intact(), self.variant == ScenarioVariant::Retain, "{}", at_risk.object);
        assert_eq!(self.list_diagnostics("denied").is_empty(), self.variant == ScenarioVariant::Unguarded);
    }

    /// Asserts that the policy denied no request of the scenario, and that only the rules in `allowed_warnings` warned.
    #[track_caller]
    pub fn assert_no_denials(&self, allowed_warnings: &[&str]) {
        let events = self.list_audit_events();
        assert!(events.iter().any(|event| event.reached_webhook), "no request reached the webhook");
        assert!(!events.iter().any(|event| event.failed_open), "a request failed open");
        assert_eq!(self.list_diagnostics("denied"), BTreeSet::new());
        let mut warned = self.list_diagnostics("warned");
        warned.retain(|diagnostic| !allowed_warnings.iter().any(|rule| diagnostic.contains(rule)));
        assert_eq!(warned, BTreeSet::new());
    }

    /// Describes each of the scenario's requests that has the audit annotation `annotation`.
    fn list_diagnostics(&self, annotation: &str) -> BTreeSet<String> {
        let describe = |event: &AuditEvent| {
            let rules = event.annotations.get(annotation)?;
            Some(format!("{rules}: {} {}/{} by {}", event.verb, event.resource, event.name, event.user))
        };
        self.list_audit_events().iter().filter_map(describe).collect()
    }

    /// Returns the audit events of the scenario. On a dedicated cluster, those are all events.
    fn list_audit_events(&self) -> Vec<AuditEvent> {
        let mut events = self.environment.cluster.list_audit_events();
        events.retain(|event| self.is_in_scenario(&event.namespace, &event.name));
        events
    }

    fn is_in_scenario(&self, namespace: &str, name: &str) -> bool {
        // The ConfigMap `probe` is the fixture's own test of whether the webhook responds.
        (self.has_dedicated_cluster() && name != "probe")
            || namespace.starts_with(&self.name)
            || name.contains(&self.name)
    }

    /// Returns whether the scenario has a cluster to itself, which is the case when it runs in a controller's
    /// namespace.
    fn has_dedicated_cluster(&self) -> bool {
        [flux::NAMESPACE, crate::gitops::argo::NAMESPACE].contains(&self.name.as_str())
    }

    fn list_resources(&self) -> Vec<GitOpsResource> {
        state::list_resources(self.environment.cluster.api(), &self.name)
    }

    fn expand_variables(&self, text: &str) -> String {
        text.replace("$NAME", &self.name).replace("$FORGE", &self.environment.git_server.url)
    }
}

/// Returns the id of the rule that denied a request, if `message` contains a denial.
fn parse_denying_rule(message: &str) -> Option<&str> {
    let (_, denial) = message.split_once("denied the request: [")?;
    denial.split(']').next()
}

impl Drop for GitOpsScenario<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for resource in self.list_resources() {
                let is_ready = resource.is_ready(&self.head_commit());
                let messages = resource.list_status_messages().join("\n");
                println!("{}, ready: {is_ready}: {messages}", resource.format_short_id(&self.name));
            }
            for event in self.list_audit_events().iter().filter(|event| event.verb == "delete") {
                let AuditEvent { resource, name, failed_open, annotations, .. } = event;
                println!("delete {resource}/{name}, failed open: {failed_open}, audit annotations: {annotations:?}");
            }
            return;
        }
        self.verifier.get_mut().verify_prediction(self.environment, &self.name, false);
        if let Some(webhook) = &self.environment.webhook
            && recording::is_enabled()
        {
            let exchanges = webhook.list_exchanges(|exchange| {
                self.is_in_scenario(exchange.request.get_str("/namespace"), exchange.request.get_str("/name"))
            });
            let is_scenario_object = |object: &Value| {
                self.is_in_scenario(object.get_str("/metadata/namespace"), object.get_str("/metadata/name"))
            };
            recording::save_cases(
                &self.name,
                self.description,
                &self.environment.settings,
                &exchanges,
                is_scenario_object,
            );
        }
        assert_eq!(self.verifier.get_mut().mismatches, [""; 0], "the predictions of check were wrong");
    }
}

/// An object whose deletion a scenario detects by its uid.
pub struct TrackedObject<'a> {
    scenario: &'a GitOpsScenario<'a>,
    object: String,
    uid: Value,
}

impl TrackedObject<'_> {
    /// Returns whether the object exists and is not terminating. A recreated object does not count, because it has none
    /// of the data.
    pub fn is_intact(&self) -> bool {
        let metadata = &self.scenario.find_object(&self.object)["metadata"];
        metadata["uid"] == self.uid && metadata["deletionTimestamp"].is_null()
    }

    /// Waits until the object is deleted, terminating or recreated.
    #[track_caller]
    pub fn wait_until_deleted(&self) {
        wait_until(&format!("{} is deleted", self.object), || !self.is_intact());
    }
}
