# Each contender is a program that serves requests; see bench/engine/serve.h.
CONTENDERS := $(BUILD)/bench/contenders
CONDA_PEERS := $(BUILD)/conda-peers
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

ifneq ($(wildcard $(CONDA_PEERS)/include/llama.h),)
$(BUILD)/obj/bench/engine/llama.%: LOCAL_FLAGS += -isystem $(CONDA_PEERS)/include
$(CONTENDERS)/llama: $(filter-out %/gpt2.o,$(SERVE)) $(call objects,bench/engine/llama.c)
	$(call say,LINK) $(LINK_CONTENDER) -L$(CONDA_PEERS)/lib \
	-Wl,-rpath,$(abspath $(CONDA_PEERS))/lib -lllama -lggml -lggml-base
$(BUILD)/bench/engine: | $(CONTENDERS)/llama
else
NOT_BUILT_HERE += bench/engine/llama.c
endif

bench: | $(if $(filter engine,$(or $(BENCHES),engine)),model)
