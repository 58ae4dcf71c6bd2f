# Each tests/fuzz/NAME.c is a libFuzzer target, with its first inputs in tests/fuzz/seeds/NAME.
# `make fuzz` runs each on FUZZ_RUNS inputs from FUZZ_SEED, and leaves one that fails in
# $(BUILD)/fuzz. The targets need flags of their own, so a second make builds them there.

FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_RUNS ?= 20000
FUZZ_SEED ?= 1
FUZZ_SUPPORT := $(call objects,$(addprefix src/support/,error.c json.c lock.c log.c text.c \
	words.c))

$(BUILD)/bin/fuzz-cache: $(call objects,$(filter-out %/shape_log.c %/maintenance.c,$(wildcard src/cache/*.c)))
$(BUILD)/bin/fuzz-force: $(call objects,src/dispatch/force.c)
$(BUILD)/bin/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_SUPPORT)
	$(call say,LINK) $(LINK) -fsanitize=fuzzer $^ $(CORE_LIBS) -o $@

.PHONY: fuzz
fuzz:
	@$(MAKE) CC=clang BUILD=$(BUILD)/fuzz SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(addprefix $(BUILD)/fuzz/bin/fuzz-,$(FUZZ_NAMES))
	@set -e; for name in $(FUZZ_NAMES); do \
		work=$(BUILD)/fuzz/$$name; rm -rf $$work-corpus; mkdir $$work-corpus; \
		$(BUILD)/fuzz/bin/fuzz-$$name -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_len=2048 -reload=0 \
			-artifact_prefix=$$work- $$work-corpus tests/fuzz/seeds/$$name 2>$$work.log || \
			{ tail -n 60 $$work.log; exit 1; }; \
		echo "ok    fuzz $$name ($(FUZZ_RUNS) inputs)"; \
	done
