# The deployment, and what runs on a real control plane.

install_cluster_tools := $(foreach set,control-plane helm3 helm4 oras,scripts/tools.sh $(set) >/dev/null &&) \
	$(foreach program,docker-registry promtool,scripts/debian-tool.sh $(program) >/dev/null &&) true

# $(call on_cluster,COMMAND) runs a command that needs those programs. Only CI fails where they cannot be had.
on_cluster = if $(install_cluster_tools); then $(1); else \
	echo "$@ did not run: it needs etcd, Kubernetes and Helm from conda-forge, and Debian's docker-registry and promtool." \
		"Run 'make cluster-tools' to get them." >&2; \
	[[ $${CI:-} != true ]]; fi

cluster-tools: ## Install etcd, Kubernetes, both Helms, a registry and promtool into .tools/
	@$(install_cluster_tools)

export SETTINGS LOOKUPS
deploy_gen = $(CARGO) run --quiet --locked --package install -- \
	$${SETTINGS:+--settings "$$SETTINGS"} $${LOOKUPS:+--lookups "$$LOOKUPS"}

deploy-config: ## Write the conditions, grants and RBAC in deploy/ and the chart [SETTINGS=file] [LOOKUPS=file]
	@$(deploy_gen)

deploy-check: ## Fail if `make deploy-config` would change a file
	@$(deploy_gen) --check

test: test-deploy test-cluster

test-deploy: ## Test the generator of deploy/, and that deploy/ is up to date
	$(TEST) --test coverage --test generate

# The tests mostly wait, so more of them run at once than there may be cores.
test-cluster: annotated-policy.wasm ## Test the module and deploy/ on a real control plane [ONLY=part of a test's name]
	@$(call on_cluster,$(TEST) --test cluster -- --test-threads=3 --show-output $(ONLY))

bench: bench-cluster

bench-cluster: annotated-policy.wasm $(RELEASE_DIR)/bench-cluster ## Measure what the deployment costs on a real API server [ROUNDS=of Helm]
	@$(call on_cluster,$(RELEASE_DIR)/bench-cluster)

bench: bench-deletes
bench-deletes: annotated-policy.wasm $(RELEASE_DIR)/bench-deletes ## Time the verdicts of large and small deletes side by side [SCALE=1]
	@$(call on_cluster,$(RELEASE_DIR)/bench-deletes)

bench: bench-uninstalls
bench-uninstalls: annotated-policy.wasm $(RELEASE_DIR)/bench-uninstalls ## Time Helm's uninstalls, and count what a denied one deletes under load [ROUNDS=8]
	@$(call on_cluster,$(RELEASE_DIR)/bench-uninstalls)

bench: bench-crowded
bench-crowded: annotated-policy.wasm $(RELEASE_DIR)/bench-crowded ## Count losses, time and memory on a large cluster [RELEASES=300] [REVISIONS=10]
	@$(call on_cluster,$(RELEASE_DIR)/bench-crowded)

.PHONY: cluster-tools deploy-config deploy-check test-deploy test-cluster bench-cluster bench-deletes bench-uninstalls bench-crowded
