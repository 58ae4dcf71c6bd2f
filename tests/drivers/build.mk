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
