$(BUILD)/bench/startup: | $(BUILD)/examples/startup
