# Plugins with spaces. The first is a program too.

SPACE_EXAMPLES := compiled_gemm nvrtc_blur
GLSLANG ?= glslangValidator
ifneq ($(and $(HAVE_LIBVULKAN),$(shell command -v $(firstword $(GLSLANG)))),)
SPACE_EXAMPLES += vulkan_blur
BLUR_OBJECTS := $(BUILD)/obj/examples/spaces
$(BLUR_OBJECTS)/vulkan_blur.%: LOCAL_FLAGS += $(VULKAN_CFLAGS) -isystem $(BLUR_OBJECTS)
$(addprefix $(BLUR_OBJECTS)/vulkan_blur.,o tidy): $(BLUR_OBJECTS)/blur.spv.h
$(BLUR_OBJECTS)/blur.spv.h: examples/spaces/blur.comp
	$(call say,GLSL) $(GLSLANG) --quiet --target-env vulkan1.1 --vn blur_spirv $< -o $@
$(BUILD)/examples/libvulkan_blur.so: private EXAMPLE_LIBS += -lvulkan
else
NOT_BUILT_HERE += examples/spaces/vulkan_blur.c
endif

SPACE_PLUGINS := $(patsubst %,$(BUILD)/examples/lib%.so,$(SPACE_EXAMPLES))
$(SPACE_PLUGINS): $(BUILD)/examples/lib%.so: $(BUILD)/obj/examples/spaces/%.o $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) -shared $< -L$(BUILD)/lib -lkpick $(EXAMPLE_LIBS) -ldl -o $@

$(BUILD)/examples/compiled_gemm: $(BUILD)/obj/examples/spaces/compiled_gemm.o $(BUILD)/lib/libkpick.so
	$(call say,LINK) $(LINK) $< $(USE_SHARED) $(WHEN_INSTALLED) -lkpick -ldl -o $@
