$(BUILD)/tests/dispatch/test_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)
$(BUILD)/tests/dispatch/test_plans: TEST_LIBS += $(WRAP_ALLOCATIONS) -Wl,--wrap=pthread_mutex_lock
$(BUILD)/tests/dispatch/test_device_ops: $(call objects,tests/dispatch/fake_device.c)
$(BUILD)/tests/dispatch/test_host: $(call objects,tests/cache/scratch.c)
