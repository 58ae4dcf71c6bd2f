CORE_OBJECTS += $(call objects,$(wildcard src/device/streams/*.c))
