# `make help` lists the targets. Files in make/ add their own, and add prerequisites to `test`, `lint` and `bench`.

SHELL := bash
.DEFAULT_GOAL := annotated-policy.wasm
.DELETE_ON_ERROR:

CARGO := scripts/cargo.sh
# Every program and every test comes from one build of the workspace. A single package would get other features, and so
# compile its dependencies again.
BUILD := $(CARGO) build --locked --release --workspace
TEST := $(CARGO) test --locked --release --workspace
# Without wasmtime and without optimisation, so that `make run` is quick to start.
QUICK_HOST := --locked --package testkit --no-default-features --features interpreter --bin quick-host
RELEASE_DIR := $(or $(CARGO_TARGET_DIR),target)/release
DEV_HOST := $(RELEASE_DIR)/dev-host

# kwctl where there is one, else the development host. KWCTL=path chooses, and KWCTL= turns kwctl off.
KWCTL ?= $(shell command -v kwctl)
POLICY_HOST := $(or $(KWCTL),$(DEV_HOST))
POLICY_HOST_BUILD := $(if $(KWCTL),,$(DEV_HOST))

# $(call with,SET) puts a set of programs from scripts/tools.sh on PATH for the rest of a recipe's line.
with = bin=$$(scripts/tools.sh $(1)) && export PATH="$$bin:$$PATH" &&

# Cargo knows when these are out of date.
policy.wasm: FORCE ## Build the module
	@scripts/build-module.sh ownership-guard $@

$(RELEASE_DIR)/%: FORCE
	@$(BUILD) --bin $*

annotated-policy.wasm: policy.wasm policy-metadata.yml $(wildcard README.md) $(POLICY_HOST_BUILD) ## Build the module with its metadata, as Kubewarden needs it
	"$(POLICY_HOST)" annotate -m policy-metadata.yml $(addprefix -u ,$(wildcard README.md)) -o $@ policy.wasm

# The recipe reads the file names from the environment, where any character is safe.
export REQUEST SETTINGS CLUSTER
run: policy.wasm ## Judge some known accidents, or REQUEST=file [SETTINGS=file] [CLUSTER=file of objects]
	@$(CARGO) run $(QUICK_HOST) -- \
		$${REQUEST:+--request-path "$$REQUEST"} $${SETTINGS:+--settings-path "$$SETTINGS"} \
		$${CLUSTER:+--cluster "$$CLUSTER"} policy.wasm

test: test-policy test-module test-run e2e-tests test-setup ## Run every test

test-policy: ## Test the library, and run every unit test
	$(TEST) --lib --bins --test policy
	$(TEST) --doc

test-module: policy.wasm ## Test the built module under wasmtime, and the fixtures
	$(TEST) --test cases --test module

test-run: policy.wasm $(DEV_HOST) ## Test that `make run`, on its interpreter, prints what wasmtime gives
	$(CARGO) test $(QUICK_HOST)
	set -o pipefail; $(MAKE) --silent run | diff - <("$(DEV_HOST)" show policy.wasm)

e2e-tests: annotated-policy.wasm ## Run e2e.bats on kwctl or the development host
	$(call with,bats) KWCTL="$(POLICY_HOST)" bats e2e.bats

e2e-recordings: annotated-policy.wasm $(DEV_HOST) ## Record the lookups that e2e.bats replays
	set -e; for cluster in test_data/e2e/*.cluster.json; do name=$${cluster%.cluster.json}; \
		"$(DEV_HOST)" run --request-path $$name.json --allow-context-aware --cluster $$cluster \
			--record-host-capabilities-interactions $$name.replay.yml annotated-policy.wasm >/dev/null; \
	done

test-setup: ## Test how the scripts find Rust and the other programs
	$(call with,bats) bats scripts/tests/setup.bats

generated: ## Rewrite what follows from the rules: docs, schema, settings form, metadata and deploy/
	UPDATE_DOCS=1 $(TEST) --test policy -- generated:: docs::
	$(MAKE) artifacthub-pkg.yml deploy-config

fmt: ## Format the Rust code
	$(CARGO) fmt --all

lint: lint-rust lint-shell lint-workflows ## Run every linter

# Types are smaller on Wasm, so a lint about sizes that is expected natively need not fire there.
lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --release --workspace --all-targets --features testkit/interpreter -- -D warnings
	RUSTFLAGS="-C target-feature=+simd128" \
		$(CARGO) clippy --locked --release --package ownership-guard --target wasm32-unknown-unknown -- \
		-D warnings -A unfulfilled-lint-expectations

lint-shell:
	$(call with,shellcheck) shellcheck --external-sources .ci/run $(wildcard *.bats action/*.sh scripts/*.sh scripts/tests/*.bats charts/*/warm-up/*.sh)

lint-workflows:
	$(call with,shellcheck) $(call with,actionlint) actionlint .github/workflows/*.yml

bench: ## Measure time, size and memory

clean: ## Remove what was built; the programs in .tools/ stay
	rm -rf target policy.wasm annotated-policy.wasm

help:
	@sed -n 's/^\([a-z0-9.-]*\):.* ## /\1|/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-24s%s\n", $$1, $$2 }'

.PHONY: FORCE run test test-policy test-module test-run e2e-tests e2e-recordings test-setup
.PHONY: generated fmt lint lint-rust lint-shell lint-workflows bench clean help

include $(wildcard make/*.mk)
