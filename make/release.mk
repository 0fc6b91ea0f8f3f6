# Publishing the module and the chart; docs/releasing.md has the steps.

export REGISTRY
push: annotated-policy.wasm ## Push the module to the address in policy-metadata.yml, or to REGISTRY=host/path
	@$(call with,oras) scripts/push.sh annotated-policy.wasm

push-chart: annotated-policy.wasm ## Push the module, and beside it a chart that installs it [REGISTRY=host/path]
	@$(call with,oras) $(call with,helm4) module=$$(scripts/push.sh annotated-policy.wasm) && \
		echo "$$module" && scripts/push-chart.sh "$$module"

artifacthub-pkg.yml: FORCE ## Describe the policy for Artifact Hub
	package=$$(scripts/artifacthub.sh) && printf '%s\n' "$$package" >$@

test: test-release

test-release: annotated-policy.wasm ## Test versions, and a push to a registry on loopback
	$(call with,bats) $(call with,oras) KWCTL="$(POLICY_HOST)" bats --print-output-on-failure scripts/tests/release.bats

# Each takes a build of its own, so they run before a release and are no part of `make test`.
release-checks: test-cargo-install test-reproducible ## Check that the plugin installs from Git, and that the module is reproducible

test-cargo-install:
	scripts/check-cargo-install.sh

test-reproducible: policy.wasm
	scripts/check-reproducible.sh

.PHONY: push push-chart test-release release-checks test-cargo-install test-reproducible
