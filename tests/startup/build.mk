$(BUILD)/tests/startup/test_startup_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)
$(BUILD)/tests/startup/test_checking $(BUILD)/tests/startup/test_startup_memory \
$(BUILD)/tests/startup/test_isolation: $(call objects,tests/startup/filler.c)
