# Real Flux, Argo CD, CloudNativePG and Kubewarden's controller. No part of `make test`, which replays what they sent.

override MANIFESTS := $(if $(MANIFESTS),$(shell realpath -m -- "$(MANIFESTS)"))
export MANIFESTS

gitops_runner := target.'cfg(unix)'.runner=['$(CURDIR)/scripts/test-gitops.sh']

test-gitops: ## Test against Flux, Argo CD and Kubewarden's controller on PATH: MANIFESTS=folder [ONLY=part of a name]
	@scripts/test-gitops.sh check
	@$(MAKE) --no-print-directory annotated-policy.wasm cli cluster-tools
	@scripts/tools.sh redis >/dev/null
	$(TEST) --config "$(gitops_runner)" --test gitops -- \
		--test-threads=4 $(ONLY)

gitops-recordings: ## Record anew what those controllers send, as cases: MANIFESTS=folder
	@scripts/test-gitops.sh check
	rm -f $(foreach file,kustomize-controller helm-controller argo-cd cloudnative-pg,test_data/cases/$(file).jsonl) test_data/forecasts.jsonl
	RECORD=1 $(MAKE) test-gitops ONLY="--skip kubewarden --skip without_the_guard"

.PHONY: test-gitops gitops-recordings
