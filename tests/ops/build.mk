OPS_TESTS := $(filter $(BUILD)/tests/ops/%,$(TEST_PROGRAMS))
EMULATED_TEST := $(BUILD)/tests/ops/test_ops_avx512_emulated
OPS_CHECKS := $(call objects,$(filter-out tests/ops/test_%,$(wildcard tests/ops/*.c)))

$(BUILD)/obj/tests/ops/%: LOCAL_FLAGS += -Iimpls

$(OPS_TESTS): $(OPS_CHECKS)
$(filter-out $(EMULATED_TEST),$(OPS_TESTS)): $(OPS_OBJECTS)
$(BUILD)/tests/ops/test_ops_memory $(BUILD)/tests/ops/test_ops_threaded: TEST_LIBS += $(WRAP_ALLOCATIONS)

# The library's own sources again, with no ISA flag and with emulation/immintrin.h for the
# compiler's. The test stands in for cpu.c.
EMULATED_SOURCES := $(filter-out %/cpu.c,$(PORTABLE_OPS_SOURCES)) $(AVX512_SOURCES)

$(BUILD)/obj/emulated/%: LOCAL_FLAGS += -Iimpls -Itests/ops/emulation -DWITH_AVX512 $(QUICK_KERNELS) \
	-g0 -Wno-psabi

$(BUILD)/obj/emulated/%.o: %.c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -c $< -o $@

$(EMULATED_TEST): $(patsubst %.c,$(BUILD)/obj/emulated/%.o,$(EMULATED_SOURCES))

include tests/ops/aarch64/build.mk

# The kernels: on lavapipe, and compiled for the host behind the simulated drivers.
VULKAN_OPS_TEST := $(BUILD)/tests/ops/test_ops_vulkan
SIMULATED_OPS_TEST := $(BUILD)/tests/ops/test_ops_simulated
DEVICE_OPS_TESTS := $(VULKAN_OPS_TEST) $(SIMULATED_OPS_TEST) $(BUILD)/tests/ops/test_ops_suite

$(DEVICE_OPS_TESTS): $(call objects,$(wildcard tests/ops/suite/*.c) \
	$(addprefix tests/ops/gpu/,kernel_checks.c op_checks.c mirror.c))
$(DEVICE_OPS_TESTS): private TEST_LIBS += $(WRAP_ALLOCATIONS) -Wl,--wrap=gpu_launch

$(BUILD)/obj/tests/ops/%: LOCAL_FLAGS += $(VULKAN_KERNEL_FLAGS) -DCUDA_TARGET='"$(CUDA_TARGET)"' \
	-DHIP_TARGETS='"$(strip $(HIP_TARGETS))"'
$(call objects,tests/ops/test_ops_embedded.c tests/ops/test_ops_vulkan.c): $(KERNELS)/tools

ifeq ($(HAVE_VULKAN),yes)
$(VULKAN_OPS_TEST): $(call objects,tests/ops/gpu/lavapipe.c tests/vulkan/sanitizers.c)
$(VULKAN_OPS_TEST): private TEST_LIBS += -lvulkan
else
NOT_BUILT_HERE += tests/ops/gpu/lavapipe.c
endif

# The C compiler builds this C++ too, so that one sanitizer run time serves all. Only UBSan's type
# names need the C++ library.
$(SIMULATED_OPS_TEST): private TEST_LIBS += $(if $(SANITIZE),-lstdc++)
$(BUILD)/obj/emulated/%.cu.o: %.cu $(FLAGS_STAMP)
	$(call say,CXX) $(CC) -x c++ -std=c++17 -fno-exceptions -fno-rtti -Itests/ops/emulation -Iimpls \
	-Itests $(filter-out -Wstrict-prototypes,$(BASE_CFLAGS)) $(CFLAGS) \
	$(if $(SANITIZE),-fno-sanitize=vptr) -MMD -MP -c $< -o $@

$(SIMULATED_OPS_TEST): $(KERNEL_STEMS:%=$(BUILD)/obj/emulated/%.cu.o) \
	$(call objects,tests/ops/gpu/host_grid.c) $(SIMULATED_DRIVERS)

# The real hiprtc, from `make deps-ci`, which needs no GPU.
.PHONY: test-hiprtc
test-hiprtc: $(BUILD)/tests/ops/test_ops_embedded
	@KPICK_TEST_BUILD=$(BUILD) $< hiprtc
