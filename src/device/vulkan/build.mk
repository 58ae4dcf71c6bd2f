CORE_OBJECTS += $(call objects,$(wildcard src/device/vulkan/*.c))
