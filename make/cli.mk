# The kubectl plugin.

cli: $(RELEASE_DIR)/kubectl-ownership ## Build target/release/kubectl-ownership

test: test-cli

test-cli: test-cli-files test-cli-repository test-action test-cli-page test-cli-servers ## Test the plugin on files, in Git repositories, in a browser, on a mock API server and on a real control plane

test-cli-files:
	$(TEST) --test cli

test-cli-repository:
	$(call with,renderers) $(TEST) --test repository

flate-recordings: ## Record the output of the flate on PATH, which test-cli-repository replays
	rm -rf crates/kubectl-ownership/tests/data/flate
	$(call with,renderers) REAL_FLATE="$$(command -v flate)" $(TEST) --test repository flux::

test-action: cli
	$(call with,jq) $(TEST) --test plugin action::

test-cli-page: cli
	@if scripts/debian-tool.sh chromium >/dev/null; then $(TEST) --test plugin page::; \
		else echo "$@ did not run: it needs chromium on PATH, or Debian's apt-get." >&2; [[ $${CI:-} != true ]]; fi

# The benchmark runs at a small size too: it fails on a wrong result, never on a figure.
test-cli-servers: cli $(RELEASE_DIR)/bench-plugin annotated-policy.wasm
	$(TEST) --test plugin mock_server::
	$(call with,renderers) $(RELEASE_DIR)/bench-plugin 500 >/dev/null
	@$(call on_cluster,$(TEST) --test plugin -- --test-threads=3 $(or $(ONLY),control_plane::))

bench: bench-cli

bench-cli: cli $(RELEASE_DIR)/bench-plugin ## Measure the plugin's scan, map, check and audit
	@$(call with,renderers) $(RELEASE_DIR)/bench-plugin

.PHONY: cli test-cli test-action test-cli-files test-cli-repository flate-recordings test-cli-page test-cli-servers bench-cli
