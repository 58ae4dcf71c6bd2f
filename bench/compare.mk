$(BUILD)/bench/compare: $(SELECTION_TABLE) $(call objects,tests/evidence/compare_replay.c) $(LOAD_OBJECTS)
