CORE_OBJECTS += $(call objects,$(wildcard src/device/hip/*.c))
