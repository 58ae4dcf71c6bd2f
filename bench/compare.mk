$(BUILD)/bench/compare: $(SELECTION_TABLE) $(call objects,tests/evidence/compare_replay.c \
	src/cli/load/load.c src/cli/load/loop.c src/cli/base/children.c src/cli/base/values.c)
