CLI_TESTS := $(BUILD)/tests/cli

$(filter $(CLI_TESTS)/%,$(TEST_PROGRAMS)): $(call objects,tests/cli/launch.c) | $(CLI)
$(CLI_TESTS)/test_cli_confidence: $(call objects,src/cli/stress/confidence.c)
