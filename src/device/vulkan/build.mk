# VOLK_DIR is the folder with volk.h and volk.c, if the compiler does not find them by itself.
# `pkg-config volk` is no help: that name belongs to GNU Radio.
VULKAN_CFLAGS := $(if $(VOLK_DIR),-isystem $(VOLK_DIR))
HAVE_VULKAN := $(shell $(CC) $(CPPFLAGS) $(VULKAN_CFLAGS) -DVOLK_IMPLEMENTATION -include volk.h \
	-E -x c /dev/null >/dev/null 2>&1 && echo yes)

VULKAN_ABSENT := src/device/vulkan/absent.c
VULKAN_SOURCES := $(filter-out $(VULKAN_ABSENT),$(wildcard src/device/vulkan/*.c))
VULKAN_LOADER := $(call objects,src/device/vulkan/loader.c)

ifeq ($(HAVE_VULKAN),yes)
CORE_OBJECTS += $(filter-out $(VULKAN_LOADER),$(call objects,$(VULKAN_SOURCES))) \
	$(VULKAN_LOADER:.o=.private.o)
else
CORE_OBJECTS += $(call objects,$(VULKAN_ABSENT))
NOT_BUILT_HERE += $(VULKAN_SOURCES)
$(info The vulkan arch is left out: it needs volk and the Vulkan headers (make deps, or VOLK_DIR).)
endif

$(BUILD)/obj/src/device/vulkan/%: LOCAL_FLAGS += $(VULKAN_CFLAGS)

# volk's pointers are named like Vulkan's functions. Left global, even if hidden, they would take
# the calls of a program that links libvulkan, and collide with another copy of volk.
$(VULKAN_LOADER): LOCAL_FLAGS += -fno-common -fno-lto
$(VULKAN_LOADER:.o=.private.o): $(VULKAN_LOADER)
	$(call say,HIDE) $(OBJCOPY) --wildcard -L 'vk*' -L 'volk*' -L '__odr_asan*' $< $@

# Only the example and the tests link the loader.
HAVE_LIBVULKAN := $(if $(filter yes,$(HAVE_VULKAN)),$(shell $(CC) $(LDFLAGS) -shared -x c /dev/null \
	-lvulkan -o /dev/null 2>/dev/null && echo yes))
