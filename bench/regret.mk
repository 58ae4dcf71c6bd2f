$(BUILD)/bench/regret: $(OPS_OBJECTS)
