ENGINE := $(BUILD)/examples/engine
ENGINE_MODEL := $(call objects,$(addprefix examples/engine/,gpt2.c load.c))
$(call objects,examples/engine/gpt2.c): LOCAL_FLAGS += -O3 -ffast-math

$(ENGINE): $(call objects,$(wildcard examples/engine/*.c)) $(BUILD)/lib/libkpick-ops.so
	$(call say,LINK) $(LINK) $(filter %.o,$^) $(USE_SHARED) $(WHEN_INSTALLED) -lkpick-ops -lkpick \
	$(JANSSON_LIBS) -lm -o $@

HF_ENDPOINT ?= https://huggingface.co
MODEL := $(BUILD)/distilgpt2
MODEL_FILES := $(addprefix $(MODEL)/,config.json vocab.json model.safetensors)
.PHONY: model
model: $(MODEL_FILES)
$(MODEL_FILES):
	$(call say,FETCH) curl -fsSL --retry 3 -o $@.part \
	'$(HF_ENDPOINT)/distilbert/distilgpt2/resolve/main/$(@F)' && mv $@.part $@
