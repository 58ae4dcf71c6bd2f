# Each bench/NAME.c is one program that prints its figures beside their targets, and exits with 1
# if it missed one. BENCHES="name ..." picks programs, and DATA=folder gives the public
# measurements that docs/performance.md describes.

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/*.c))) $(BUILD)/bench/cpp
BENCH_SUPPORT := $(call objects,$(wildcard bench/support/*.c) src/support/quantile.c)
# Dispatch is timed through the shared library, as programs use it. The rest reach private code.
SHARED_BENCHES := $(BUILD)/bench/dispatch
CLI_BASE := $(call objects,$(patsubst %,src/cli/base/%.c,interruption options trouble values worker))
LOAD_OBJECTS := $(call objects,$(wildcard src/cli/load/*.c)) $(CLI_BASE)
# A program with rules of its own has them in bench/NAME.mk.
include $(filter-out bench/build.mk,$(sort $(wildcard bench/*.mk)))

$(BUILD)/obj/bench/%: LOCAL_FLAGS += -Isrc -Ibench
# Where a loop of a few cycles falls in a cache line would otherwise decide its time.
$(BUILD)/obj/bench/dispatch.o: LOCAL_FLAGS += -falign-functions=64 -falign-loops=64

$(SHARED_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $(BENCH_SUPPORT) $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) $(filter %.o,$^) $(USE_SHARED) $(BENCH_LIBS) -lkpick \
		$(JANSSON_LIBS) -lm -o $@

$(filter-out $(SHARED_BENCHES),$(BENCH_PROGRAMS)): $(BUILD)/%: $(BUILD)/obj/%.o $(BENCH_SUPPORT) \
		$(CORE_OBJECTS) $(SIMULATE_OBJECTS)
	$(call say,LINK) $(LINK) $^ $(BENCH_LIBS) $(CORE_LIBS) -o $@

$(BUILD)/bench/shards: $(call objects,src/cli/check_log/reader.c) $(CLI_BASE) | $(BUILD)/bin/kpick
$(BUILD)/bench/selection: $(SELECTION_TABLE)

# The Python package, beside the peers of `make deps-bench`.
$(BUILD)/bench/python: python
	@mkdir -p $(@D); printf '%s\n' '#!/bin/sh' '[ -x $(BUILD)/peers-venv/bin/python ] ||' \
	'{ echo "SKIPPED python: run make deps-bench"; exit 0; }' \
	'PYTHONPATH=$(BUILD)/python exec $(BUILD)/peers-venv/bin/python bench/python/convolve.py' >$@
	@chmod +x $@

CHOSEN_BENCHES := $(if $(BENCHES),$(addprefix $(BUILD)/bench/,$(BENCHES)),$(BENCH_PROGRAMS) \
	$(BUILD)/bench/python)

# Where they are preset, the last two can halve OpenBLAS's speed.
BENCH_UNSET := KPICK_FORCE KPICK_CACHE KPICK_SHIPPED_CACHE KPICK_LOG OPENBLAS_CORETYPE OPENBLAS_L2_SIZE

.PHONY: bench bench-programs
bench-programs: $(BENCH_PROGRAMS)

bench: $(CHOSEN_BENCHES)
	@rm -f $(BUILD)/bench.jsonl; status=0; for program in $^; do \
		case $$program in */whole_run | */spaces) set -- $${DATA:+"$$DATA"};; *) set --;; esac; \
		env $(addprefix -u ,$(BENCH_UNSET)) KPICK_BENCH_JSON=$(BUILD)/bench.jsonl $$program "$$@" || \
			status=1; echo; \
	done; echo 'The same figures, as JSON: $(BUILD)/bench.jsonl'; exit $$status
