SELECTION_TABLE := $(call objects,tests/selection/table.c)

$(BUILD)/tests/selection/test_traces: $(SELECTION_TABLE)
