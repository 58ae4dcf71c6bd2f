ifeq ($(HAVE_LIBVULKAN),yes)
$(BUILD)/obj/examples/vulkan.%: LOCAL_FLAGS += $(VULKAN_CFLAGS)
$(BUILD)/examples/vulkan: EXAMPLE_LIBS += -lvulkan
else
EXAMPLES := $(filter-out %/vulkan,$(EXAMPLES))
NOT_BUILT_HERE += examples/vulkan.c
endif
