$(BUILD)/tests/evidence/test_compare $(BUILD)/tests/evidence/test_calibration: \
	$(call objects,tests/dispatch/fake_device.c)
$(BUILD)/tests/evidence/test_calibration: $(call objects,tests/cache/scratch.c)
$(BUILD)/tests/evidence/test_compare_traces: \
	$(call objects,tests/evidence/compare_replay.c tests/selection/table.c)

EVIDENCE_TESTS := $(BUILD)/tests/evidence

$(EVIDENCE_TESTS)/test_replay: $(call objects,tests/dispatch/fake_device.c) $(READER_OBJECTS)
$(EVIDENCE_TESTS)/test_validity: TEST_LIBS += $(WRAP_ALLOCATIONS)

$(EVIDENCE_TESTS)/libnvidia-ml.so.1: $(call objects,tests/evidence/simulated_nvml.c)
	$(call say,LINK) $(LINK) -shared -Wl,-soname,$(@F) $^ -o $@
$(EVIDENCE_TESTS)/test_conditions: $(call objects,tests/cache/scratch.c) | \
	$(EVIDENCE_TESTS)/libnvidia-ml.so.1
