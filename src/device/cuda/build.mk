CORE_OBJECTS += $(call objects,$(wildcard src/device/cuda/*.c))
