# The module's cost beside two baselines. JS_HOST=file adds rows under Node; BENCH_FLAGS=--help lists the rest.

BASELINES := $(RELEASE_DIR)/one-rule.wasm $(RELEASE_DIR)/idle.wasm

bench: bench-module

bench-module: annotated-policy.wasm bench-baselines $(RELEASE_DIR)/bench-module ## Measure the module alone, without a cluster
	@$(RELEASE_DIR)/bench-module annotated-policy.wasm $(BASELINES) \
		$(if $(JS_HOST),--js-host "$(JS_HOST)") $(BENCH_FLAGS)

# One after the other: both come out of the same package.
bench-baselines:
	@mkdir -p $(RELEASE_DIR)
	@scripts/build-module.sh bench-baseline $(word 1,$(BASELINES)) --features one-rule
	@scripts/build-module.sh bench-baseline $(word 2,$(BASELINES))

test: test-bench

# Five rounds of everything. It fails on a workload whose verdict is wrong, never on a figure.
test-bench: BENCH_FLAGS = --seconds 0 >/dev/null
test-bench: bench-module

lint: lint-baselines

lint-baselines:
	$(CARGO) clippy --locked --release --package bench-baseline --all-features --target wasm32-unknown-unknown -- -D warnings

.PHONY: bench-module bench-baselines test-bench lint-baselines
