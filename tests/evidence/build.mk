$(BUILD)/tests/evidence/test_compare $(BUILD)/tests/evidence/test_calibration: \
	$(call objects,tests/dispatch/fake_device.c)
$(BUILD)/tests/evidence/test_calibration: $(call objects,tests/cache/scratch.c)
$(BUILD)/tests/evidence/test_compare_traces: \
	$(call objects,tests/evidence/compare_replay.c tests/selection/table.c)
