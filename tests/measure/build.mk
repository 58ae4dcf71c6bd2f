$(BUILD)/tests/measure/test_stopwatch: TEST_LIBS += \
	-Wl,--wrap=stall_total_ns,--wrap=stall_other_threads_ns,--wrap=clock_gettime
$(BUILD)/tests/measure/test_constant: TEST_LIBS += $(WRAP_ALLOCATIONS)
