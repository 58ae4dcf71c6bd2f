# A file named for an instruction set is compiled for it, and nothing else is.

AVX2_SOURCES := $(wildcard impls/*/avx2*.c)
AVX512_SOURCES := $(wildcard impls/*/avx512*.c)
NEON_SOURCES := $(wildcard impls/*/neon*.c)
GPU_OP_SOURCES := $(filter-out impls/gpu/%,$(wildcard impls/*/gpu*.c))
OPS_SUITE_SOURCES := $(wildcard impls/suite/*.c impls/*/listing.c impls/block/chain.c)
PORTABLE_OPS_SOURCES := $(filter-out $(AVX2_SOURCES) $(AVX512_SOURCES) $(GPU_OP_SOURCES) impls/gpu/%\
	$(NEON_SOURCES) $(OPS_SUITE_SOURCES),$(wildcard impls/*/*.c))
OPS_SOURCES := $(PORTABLE_OPS_SOURCES) $(GPU_OP_SOURCES) $(OPS_SUITE_SOURCES)

$(BUILD)/obj/impls/%: LOCAL_FLAGS += -Iimpls -O3 $(STRICT_WARNINGS)

made_from = $(foreach kind,o tidy analyzed,$(patsubst %.c,$(BUILD)/obj/%.$(kind),$(1)))

ifeq ($(shell echo __x86_64__ | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c - 2>/dev/null),1)
OPS_SOURCES += $(AVX2_SOURCES) $(AVX512_SOURCES)
$(BUILD)/obj/impls/%: LOCAL_FLAGS += -DWITH_AVX2 -DWITH_AVX512
$(call made_from,$(AVX2_SOURCES)): LOCAL_FLAGS += -mavx2 -mfma
$(call made_from,$(AVX512_SOURCES)): LOCAL_FLAGS += -mavx512f -mfma
else
NOT_BUILT_HERE += $(AVX2_SOURCES) $(AVX512_SOURCES)
endif

ifeq ($(shell echo __aarch64__ __ARM_NEON | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c - 2>/dev/null),1 1)
OPS_SOURCES += $(NEON_SOURCES)
$(BUILD)/obj/impls/%: LOCAL_FLAGS += -DWITH_NEON
else
NOT_BUILT_HERE += $(NEON_SOURCES)
endif

include impls/gpu/build.mk

OPS_OBJECTS := $(call objects,$(OPS_SOURCES)) $(GPU_OBJECTS) $(OP_KERNEL_OBJECTS)
OPS_LINK_FLAGS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN' -lkpick -lm
$(eval $(call library,kpick-ops,$(OPS_OBJECTS),$$(OPS_LINK_FLAGS)))
$(BUILD)/lib/libkpick-ops.so.$(VERSION): $(BUILD)/lib/libkpick.so
PKG_CONFIG_TEMPLATES += impls/kpick-ops.pc.in
