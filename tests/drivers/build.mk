SIMULATED := $(BUILD)/tests/drivers/simulated
SIMULATED_DRIVERS := $(SIMULATED)/libcuda.so.1 $(SIMULATED)/libamdhip64.so.6
SIMULATED_PROFILER := $(SIMULATED)/libroctx64.so.4

simulated_objects = $(call objects,$(patsubst %,tests/drivers/simulated/%.c,$(1)))
$(SIMULATED_DRIVERS): $(call simulated_objects,control engine events kernels memory streams timeline)
$(SIMULATED)/libcuda.so.1: $(call simulated_objects,cuda)
$(SIMULATED)/libamdhip64.so.6: $(call simulated_objects,hip)
$(SIMULATED_PROFILER): $(call simulated_objects,profiler)
$(SIMULATED_DRIVERS) $(SIMULATED_PROFILER):
	$(call say,LINK) $(LINK) -shared -Wl,-soname,$(@F) -Wl,-Bsymbolic $^ -o $@

driver_tests = $(patsubst %,$(BUILD)/tests/drivers/test_%,$(1))
$(call driver_tests,streams_capture streams_devices streams_faults streams_races streams_short): \
	$(call objects,tests/drivers/fixture.c) $(SIMULATED_DRIVERS) $(SIMULATED_PROFILER)
$(call driver_tests,streams_devices): TEST_LIBS += $(WRAP_ALLOCATIONS)
$(call driver_tests,driver_loading): $(SIMULATED_DRIVERS) $(SIMULATED_PROFILER)
$(call driver_tests,driver_loading): TEST_LIBS += -Wl,--wrap=dlopen
$(call driver_tests,simulated_rules): $(SIMULATED_DRIVERS)

# A test skips where its macro is not defined.
CUDA_STUB := $(firstword $(wildcard $(addsuffix /stubs/libcuda.so,$(CUDA_SDK_LIBDIRS))))
$(BUILD)/obj/tests/drivers/test_%: LOCAL_FLAGS += $(CUDA_SDK_FLAGS) $(HIP_SDK_FLAGS) \
	$(if $(CUDA_SDK),-DHAS_CUDA_SDK) $(if $(CUDA_STUB),-DCUDA_STUB='"$(CUDA_STUB)"') \
	$(if $(HIP_SDK),-DHAS_HIP_SDK) $(if $(HIP_SDK_LIBRARY),-DHIP_LIBRARY='"$(HIP_SDK_LIBRARY)"')

# Changes when an SDK comes or goes, so that no test goes on skipping.
$(call objects,$(wildcard tests/drivers/test_*.c)): $(BUILD)/obj/sdks
$(BUILD)/obj/sdks: FORCE
	@mkdir -p $(@D); now='$(CUDA_SDK) $(CUDA_STUB) $(HIP_SDK) $(HIP_SDK_LIBRARY).'; \
	[ "$$now" = "$$(cat $@ 2>/dev/null)" ] || echo "$$now" >$@
