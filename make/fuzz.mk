# Needs cargo-fuzz. No sanitizer: our parsers have no unsafe code, and without one stable Rust will do.

FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
FUZZ_SECONDS ?= 600

# Settings are never freed, so the target that varies them runs in processes that are started anew.
fuzz: ## Fuzz every decoder and parser; FUZZ_TARGETS and FUZZ_SECONDS choose
	$(CARGO) run --manifest-path fuzz/Cargo.toml --example seed
	set -e; for target in $(FUZZ_TARGETS); do \
		case $$target in settings) flags="-fork=1 -ignore_timeouts=0";; *) flags=;; esac; \
		$(CARGO) fuzz run --sanitizer none --debug-assertions --codegen-units 16 $$target -- \
			-max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 $$flags; \
	done

lint: lint-fuzz

lint-fuzz:
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --locked --all-targets -- -D warnings

.PHONY: fuzz lint-fuzz
