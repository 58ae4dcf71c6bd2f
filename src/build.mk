CORE_OBJECTS := $(call objects,$(filter-out src/cli/% src/mpi/% src/simulate/%,$(wildcard src/*/*.c)))
# For the kpick command, tests and benchmarks; no part of the library.
SIMULATE_OBJECTS := $(call objects,$(wildcard src/simulate/*.c))
READER_OBJECTS := $(call objects,$(wildcard src/evidence/*/*.c))
CORE_LIBS := $(JANSSON_LIBS) -lm -ldl

$(BUILD)/obj/src/%: LOCAL_FLAGS += -Isrc $(STRICT_WARNINGS)

# Each GPU arch adds its objects to CORE_OBJECTS.
include $(wildcard src/device/*/build.mk)

# nodelete: thread-exit handlers point into the library.
CORE_LINK_FLAGS := -Wl,-z,nodelete $(CORE_LIBS)
$(eval $(call library,kpick,$(CORE_OBJECTS),$$(CORE_LINK_FLAGS)))

include src/mpi/build.mk
