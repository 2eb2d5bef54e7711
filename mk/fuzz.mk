# libFuzzer under the sanitizers. Each selftest/fuzz/NAME.c is a target, and any makefile may set:
#   FUZZ_SOURCES_NAME  what it links
#   FUZZ_FLAGS_NAME    more compiler flags
#   FUZZ_SEEDS_NAME    files to start from
# Corpora and findings stay in build/fuzz/, so a second run goes on from the first.

FUZZ_SECONDS ?= 600
FUZZ         ?= $(basename $(notdir $(wildcard selftest/fuzz/*.c)))

FUZZ_SOURCES_options    = $(PARSER_SOURCES)
FUZZ_SEEDS_options      = docs/options.md
FUZZ_SOURCES_known      = $(PARSER_SOURCES)
FUZZ_SEEDS_known        = docs/options.md
FUZZ_SOURCES_cpuid_file = sim/model/cpuid_file.c sim/model/util.c
FUZZ_SEEDS_cpuid_file   = $(wildcard sim/profiles/*.cpuid)

LINTERS += lint-fuzz
.PHONY: fuzz lint-fuzz

fuzz: ## Fuzz each parser for FUZZ_SECONDS (600); FUZZ="options known" picks some
	@$(call install-packages,$(PACKAGES_BUILD) clang libclang-rt-dev)
	@+$(parallel-make) $(FUZZ:%=fuzz-%)

fuzz-%: selftest/fuzz/%.c
	@mkdir -p $(BUILD)/fuzz/$*.corpus
	@clang -std=gnu11 -I. $(SANITIZE) -fsanitize=fuzzer $(FUZZ_FLAGS_$*) -o $(BUILD)/fuzz/$* \
		$< $(FUZZ_SOURCES_$*)
	@$(if $(FUZZ_SEEDS_$*),cp $(FUZZ_SEEDS_$*) $(BUILD)/fuzz/$*.corpus)
	@echo "Fuzzing $* for $(FUZZ_SECONDS) s"
	@cd $(BUILD)/fuzz && ./$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$*- \
		$*.corpus > $*.log 2>&1 || { tail -n 60 $*.log; exit 1; }
	@echo "$*: nothing found. $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

lint-fuzz:
	@clang-tidy --quiet $(wildcard selftest/fuzz/*.c) -- -std=gnu11 -I.
