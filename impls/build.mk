# A file named for an instruction set is compiled for it, and nothing else is.

AVX2_SOURCES := $(wildcard impls/*/avx2*.c)
AVX512_SOURCES := $(wildcard impls/*/avx512*.c)
NEON_SOURCES := $(wildcard impls/*/neon*.c)
GPU_OP_SOURCES := $(filter-out impls/gpu/%,$(wildcard impls/*/gpu*.c))
OPS_SUITE_SOURCES := $(wildcard impls/suite/*.c impls/*/listing.c impls/block/chain.c)
THREADED_SOURCES := impls/threaded/add.c $(wildcard impls/*/threaded.c)
PORTABLE_OPS_SOURCES := $(filter-out $(AVX2_SOURCES) $(AVX512_SOURCES) $(GPU_OP_SOURCES) impls/gpu/%\
	$(NEON_SOURCES) $(OPS_SUITE_SOURCES) $(THREADED_SOURCES) impls/threaded/%,$(wildcard impls/*/*.c))
OPS_SOURCES := $(PORTABLE_OPS_SOURCES) $(GPU_OP_SOURCES) $(OPS_SUITE_SOURCES) $(THREADED_SOURCES)

# For builds that only check the kernels, and in which no loop need be vectorized.
QUICK_KERNELS := -O1 -DWITH_ROLLED_LOOPS -Wno-pass-failed
$(BUILD)/obj/impls/%: LOCAL_FLAGS += -Iimpls $(if $(SANITIZE)$(QUICK),$(QUICK_KERNELS),-O3) $(STRICT_WARNINGS)

made_from = $(foreach kind,o tidy analyzed,$(patsubst %.c,$(BUILD)/obj/%.$(kind),$(1)))

ifeq ($(shell echo __x86_64__ | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c - 2>/dev/null),1)
OPS_SOURCES += $(AVX2_SOURCES) $(AVX512_SOURCES)
$(BUILD)/obj/impls/%: LOCAL_FLAGS += -DWITH_AVX2 -DWITH_AVX512
$(call made_from,$(AVX2_SOURCES)): LOCAL_FLAGS += -mavx2 -mfma -mf16c
$(call made_from,$(AVX512_SOURCES)): LOCAL_FLAGS += -mavx512f -mfma
else
NOT_BUILT_HERE += $(AVX2_SOURCES) $(AVX512_SOURCES)
endif

# On other machines, `make test-neon` and the linters reach NEON through this toolchain.
CROSS ?= aarch64-linux-gnu-
HAVE_CROSS_CC := $(shell $(CROSS)gcc -print-file-name=libc.so.6 2>/dev/null | grep /)

ifeq ($(shell echo __aarch64__ __ARM_NEON | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c - 2>/dev/null),1 1)
OPS_SOURCES += $(NEON_SOURCES)
$(BUILD)/obj/impls/%: LOCAL_FLAGS += -DWITH_NEON
else ifneq ($(HAVE_CROSS_CC),)
$(call made_from,$(NEON_SOURCES)): LOCAL_FLAGS += --target=$(CROSS:%-=%)
else
NOT_BUILT_HERE += $(NEON_SOURCES)
endif

# OPENMP=no leaves the threaded impls out.
ifndef OPENMP
OPENMP := $(shell echo 'int f(void) { return omp_pause_resource_all(omp_pause_soft); }' | \
	$(CC) $(CPPFLAGS) $(LDFLAGS) -fopenmp -fPIC -shared -include omp.h -x c - -o /dev/null \
	2>/dev/null && echo yes)
endif
ifeq ($(OPENMP),yes)
OPS_SOURCES += impls/threaded/openmp.c
OPENMP_LIBS := -fopenmp
else
OPS_SOURCES += impls/threaded/absent.c
NOT_BUILT_HERE += impls/threaded/openmp.c
$(info This build leaves out the threaded impls: they need OpenMP (for clang, libomp).)
endif
$(call made_from,impls/threaded/openmp.c): LOCAL_FLAGS += -fopenmp

include impls/gpu/build.mk

OPS_OBJECTS := $(call objects,$(OPS_SOURCES)) $(GPU_OBJECTS) $(OP_KERNEL_OBJECTS)
OPS_LINK_FLAGS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN' -lkpick -lm -ldl $(OPENMP_LIBS)
$(eval $(call library,kpick-ops,$(OPS_OBJECTS),$$(OPS_LINK_FLAGS)))
$(BUILD)/lib/libkpick-ops.so.$(VERSION): $(BUILD)/lib/libkpick.so
# The programs that link OPS_OBJECTS take their libraries from here. libkpick itself does not.
CORE_LIBS += $(OPENMP_LIBS)

# Rewritten only when OpenMP comes or goes, which relinks whatever holds either team.
$(BUILD)/openmp: FORCE
	@mkdir -p $(@D); [ "$$(cat $@ 2>/dev/null)" = 'is $(OPENMP)' ] || echo 'is $(OPENMP)' >$@
$(call objects,impls/threaded/add.c): $(BUILD)/openmp
