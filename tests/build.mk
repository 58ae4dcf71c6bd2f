# Each tests/AREA/test_NAME.c (or .cpp) is one cmocka program, $(BUILD)/tests/AREA/test_NAME. It links the
# core's objects, so private functions are in reach, and whatever it uses of tests/support/.
# A tests/AREA/build.mk can add objects (as prerequisites) and TEST_LIBS to its programs.

CMOCKA_CFLAGS = $(shell $(PKG_CONFIG) --cflags cmocka 2>/dev/null)
CMOCKA_LIBS = $(shell $(PKG_CONFIG) --libs cmocka 2>/dev/null || echo -lcmocka)

TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/*/test_*.c)))
CXX_TEST_PROGRAMS := $(patsubst %.cpp,$(BUILD)/%,$(sort $(wildcard tests/*/test_*.cpp)))
TEST_PROGRAMS += $(CXX_TEST_PROGRAMS)
$(CXX_TEST_PROGRAMS): private TEST_LIBS += $(CXX_LIBS)
TEST_SUPPORT := $(BUILD)/obj/tests/support.a
WRAP_ALLOCATIONS := $(foreach name,malloc calloc realloc aligned_alloc strdup,-Wl,--wrap=$(name))

$(BUILD)/obj/tests/%: LOCAL_FLAGS += -Isrc -Itests $(CMOCKA_CFLAGS)

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c))
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^

$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(CORE_OBJECTS) $(SIMULATE_OBJECTS) $(TEST_SUPPORT)
	$(call say,LINK) $(LINK) $(filter %.o,$^) $(TEST_SUPPORT) $(TEST_LIBS) $(CMOCKA_LIBS) \
	$(CORE_LIBS) -o $@

# What this build has, for tests/support/needs.h.
$(TEST_PROGRAMS): | $(BUILD)/tests/features
$(BUILD)/tests/features: $(KERNELS)/probe FORCE
	@mkdir -p $(@D); { sed -n 's/^\([a-z]*\)|[^|]*|$$/\1 kernels/p' $<; \
	$(if $(OPENMP_LIBS),echo openmp;) $(if $(filter yes,$(HAVE_VULKAN)),echo vulkan;) \
	$(if $(SANITIZE),echo sanitizer;) } >$@

include $(wildcard tests/*/build.mk)

CHOSEN_TESTS := $(if $(TESTS),$(foreach name,$(TESTS),$(filter %/test_$(name),$(TEST_PROGRAMS))),\
	$(TEST_PROGRAMS))

# One more than the cores, since some tests wait out deadlines.
TEST_JOBS ?= $(shell echo $$(($$(nproc) + 1)))

.PHONY: test
test: $(CHOSEN_TESTS)
	@KPICK_TEST_BUILD=$(BUILD) KPICK_TEST_JOBS=$(TEST_JOBS) sh tests/run $(CHOSEN_TESTS)
