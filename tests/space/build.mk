SPACE_TESTS := $(filter $(BUILD)/tests/space/%,$(TEST_PROGRAMS))

$(SPACE_TESTS): $(call objects,tests/space/kernel.c tests/cache/scratch.c)
$(BUILD)/tests/space/test_space_contention: $(call objects,tests/selection/table.c)
$(BUILD)/tests/space/test_space_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)
