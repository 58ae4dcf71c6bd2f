# Each examples/NAME.c is one program, built as a user would: public headers, shared libraries.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard examples/*.c)))
include examples/vulkan.mk

$(BUILD)/obj/examples/%: LOCAL_FLAGS += $(STRICT_WARNINGS)

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/lib/libkpick-ops.so $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) $< $(USE_SHARED) -lkpick-ops -lkpick $(EXAMPLE_LIBS) -lm -o $@

.PHONY: examples run
all: examples
examples: $(EXAMPLES)

run: $(BUILD)/examples/startup
	@rm -f $<.cache.jsonl
	@$< $<.cache.jsonl && echo && $< $<.cache.jsonl

include examples/gpu.mk
