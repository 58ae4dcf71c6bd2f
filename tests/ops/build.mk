OPS_TESTS := $(filter $(BUILD)/tests/ops/%,$(TEST_PROGRAMS))
EMULATED_TEST := $(BUILD)/tests/ops/test_ops_avx512_emulated
OPS_CHECKS := $(call objects,$(filter-out tests/ops/test_%,$(wildcard tests/ops/*.c)))

$(BUILD)/obj/tests/ops/%: LOCAL_FLAGS += -Iimpls

$(OPS_TESTS): $(OPS_CHECKS)
$(filter-out $(EMULATED_TEST),$(OPS_TESTS)): $(OPS_OBJECTS)
$(BUILD)/tests/ops/test_ops_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)

# The library's own sources again, with no ISA flag and with emulation/immintrin.h for the
# compiler's. The test stands in for cpu.c. -O1 keeps the unrolled emulation quick to compile.
EMULATED_SOURCES := $(filter-out %/cpu.c,$(PORTABLE_OPS_SOURCES)) $(AVX512_SOURCES)

$(BUILD)/obj/emulated/%: LOCAL_FLAGS += -Iimpls -Itests/ops/emulation -DWITH_AVX512 -O1 -g0 -Wno-psabi

$(BUILD)/obj/emulated/%.o: %.c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -c $< -o $@

$(EMULATED_TEST): $(patsubst %.c,$(BUILD)/obj/emulated/%.o,$(EMULATED_SOURCES))
