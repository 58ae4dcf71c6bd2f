# Each examples/NAME.c is one program, built as a user would: public headers, shared libraries.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(filter-out %/plugin.c,$(sort $(wildcard examples/*.c))))
EXAMPLE_PLUGIN := $(BUILD)/examples/libplugin.so
include examples/vulkan.mk examples/mpi.mk examples/speed_test.mk examples/crc32.mk
include examples/spaces.mk examples/engine.mk

$(BUILD)/obj/examples/%: LOCAL_FLAGS += $(STRICT_WARNINGS)

# They are installed two folders below the libraries.
WHEN_INSTALLED = -Wl,-rpath,'$$ORIGIN/../..'

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/lib/libkpick-ops.so $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) $< $(USE_SHARED) $(WHEN_INSTALLED) -lkpick-ops -lkpick \
	$(EXAMPLE_LIBS) -lm -o $@

$(BUILD)/examples/blas_portfolio: private EXAMPLE_LIBS += -ldl

# Not a program, but a library for `kpick tune --plugin`.
$(EXAMPLE_PLUGIN): $(BUILD)/obj/examples/plugin.o $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) -shared $< -L$(BUILD)/lib -lkpick -o $@

.PHONY: examples run
all: examples
EXAMPLE_PROGRAMS = $(EXAMPLES) $(ENGINE) $(EXAMPLE_PLUGIN) $(SPACE_PLUGINS) $(BUILD)/examples/compiled_gemm
examples: $(EXAMPLE_PROGRAMS)

run: $(BUILD)/examples/startup
	@rm -f $<.cache.jsonl
	@$< $<.cache.jsonl && echo && $< $<.cache.jsonl

include examples/gpu.mk
