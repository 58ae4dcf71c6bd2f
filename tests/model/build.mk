$(BUILD)/tests/model/test_cliffs: $(call objects,tests/selection/table.c)
$(BUILD)/tests/model/test_learned: $(call objects,tests/cache/scratch.c)
$(BUILD)/tests/model/test_predicted: $(call objects,tests/dispatch/fake_device.c)
