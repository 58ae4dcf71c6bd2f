# Each contender is a program that serves requests; see bench/engine/serve.h.
CONTENDERS := $(BUILD)/bench/contenders
SERVE := $(call objects,bench/engine/serve.c) $(ENGINE_MODEL) $(BUILD)/lib/libkpick-ops.so
LINK_CONTENDER = $(LINK) $(filter %.o,$^) -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' \
	-lkpick-ops -lkpick $(JANSSON_LIBS) -lm -ldl -o $@
$(BUILD)/obj/bench/engine/%: LOCAL_FLAGS += -Iexamples
$(call objects,bench/engine/openblas.c): LOCAL_FLAGS += -O3 -ffast-math

$(CONTENDERS)/kpick: $(SERVE) $(call objects,bench/engine/own.c examples/engine/products.c)
	$(call say,LINK) $(LINK_CONTENDER)
$(CONTENDERS)/openblas: $(SERVE) $(call objects,bench/engine/own.c bench/engine/openblas.c)
	$(call say,LINK) $(LINK_CONTENDER)
$(BUILD)/bench/engine: $(call objects,bench/peers/process.c) | $(CONTENDERS)/kpick $(CONTENDERS)/openblas

# conda-forge's llama.cpp has no AVX, so `make deps-llama` also builds one for this CPU.
LLAMAS := $(patsubst $(BUILD)/%/include/llama.h,%,$(wildcard $(BUILD)/*/include/llama.h))
$(LLAMAS:%=$(CONTENDERS)/%): $(CONTENDERS)/%: bench/engine/llama.c $(filter-out %/gpt2.o,$(SERVE))
	$(call say,LINK) $(CC) $(BASE_CPPFLAGS) $(WARNINGS) -Ibench -Iexamples -isystem $(BUILD)/$*/include \
	-Wno-deprecated-declarations -O2 -c $< -o $@.o && $(LINK_CONTENDER) $@.o -L$(BUILD)/$*/lib \
	-Wl,-rpath,$(abspath $(BUILD))/$*/lib -lllama -lggml -lggml-base
$(BUILD)/bench/engine: | $(LLAMAS:%=$(CONTENDERS)/%)
$(BUILD)/obj/bench/engine/llama.tidy: LOCAL_FLAGS += -isystem $(BUILD)/$(firstword $(LLAMAS))/include
NOT_BUILT_HERE += $(if $(LLAMAS),,bench/engine/llama.c)

bench: | $(if $(filter engine,$(or $(BENCHES),engine)),model)
