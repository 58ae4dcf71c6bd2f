SHARED_BENCHES += $(BUILD)/bench/trial
$(BUILD)/bench/trial: $(call objects,src/cli/load/loop.c)
