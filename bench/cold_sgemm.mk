$(BUILD)/bench/cold_sgemm: $(OPS_OBJECTS)
