$(BUILD)/tests/dispatch/test_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)
$(BUILD)/tests/dispatch/test_plans: TEST_LIBS += $(WRAP_ALLOCATIONS) -Wl,--wrap=pthread_mutex_lock
