# Most of these play an application that links libvulkan, so they also show that none of volk's
# symbols escapes. test_vulkan_loading needs nothing of Vulkan, and says if the rest are left out.
GLSLANG ?= glslangValidator
CAN_BUILD_VULKAN_APPS := $(and $(HAVE_LIBVULKAN),$(shell command -v $(firstword $(GLSLANG))))
VULKAN_APP_SOURCES := $(addprefix tests/vulkan/,app.c fixture.c shim.c)
VULKAN_APP_TESTS := $(filter-out %/test_vulkan_loading.c,$(wildcard tests/vulkan/test_*.c))
VULKAN_APP_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(VULKAN_APP_TESTS))

$(BUILD)/obj/tests/vulkan/%: LOCAL_FLAGS += $(VULKAN_CFLAGS) -isystem $(BUILD)/obj/tests/vulkan \
	-DCAN_BUILD_VULKAN_APPS=$(if $(CAN_BUILD_VULKAN_APPS),1,0)
$(BUILD)/tests/vulkan/test_vulkan_loading: $(call objects,tests/vulkan/sanitizers.c)

ifneq ($(CAN_BUILD_VULKAN_APPS),)
$(VULKAN_APP_PROGRAMS): $(call objects,$(VULKAN_APP_SOURCES) tests/vulkan/sanitizers.c)
$(VULKAN_APP_PROGRAMS): TEST_LIBS += -lvulkan
$(BUILD)/tests/vulkan/test_vulkan_failures: TEST_LIBS += $(WRAP_ALLOCATIONS)
$(addprefix $(BUILD)/obj/tests/vulkan/app.,o tidy): $(BUILD)/obj/tests/vulkan/count.spv.h
$(BUILD)/obj/tests/vulkan/count.spv.h: tests/vulkan/count.comp
	$(call say,GLSL) $(GLSLANG) --quiet --target-env vulkan1.1 --vn count_spirv $< -o $@
else
TEST_PROGRAMS := $(filter-out $(VULKAN_APP_PROGRAMS),$(TEST_PROGRAMS))
NOT_BUILT_HERE += $(VULKAN_APP_SOURCES) $(VULKAN_APP_TESTS) tests/vulkan/consumer.c
endif
