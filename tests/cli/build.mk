CLI_TESTS := $(BUILD)/tests/cli

$(filter $(CLI_TESTS)/%,$(TEST_PROGRAMS)): $(call objects,tests/cli/launch.c) | $(CLI)
$(CLI_TESTS)/test_cli_confidence: $(call objects,src/cli/stress_test/confidence.c)

$(BUILD)/obj/tests/cli/%: LOCAL_FLAGS += -Iimpls
$(CLI_TESTS)/kpick-simulated: $(CLI_OBJECTS) $(call objects,tests/cli/simulated_gpu.c)
	$(call say,LINK) $(LINK) -Wl,--wrap=kpick_device_function $^ $(CORE_LIBS) -o $@

$(CLI_TESTS)/test_cli_simulated: | $(CLI_TESTS)/kpick-simulated \
	$(addprefix $(BUILD)/tests/drivers/simulated/,libcuda.so.1 libamdhip64.so.6)
$(CLI_TESTS)/test_cli_gpu_check: | $(GPU_CHECK)/run

# Linked against nothing: the command gives them the library.
TUNE_PLUGINS := $(patsubst %,$(CLI_TESTS)/lib%.so,faulty_plugin unresolved_plugin)
CHECK_PLUGIN := $(CLI_TESTS)/libchecked_plugin.so
SPACE_PLUGIN := $(CLI_TESTS)/libspace_plugin.so
$(TUNE_PLUGINS) $(CHECK_PLUGIN) $(SPACE_PLUGIN): $(CLI_TESTS)/lib%.so: $(BUILD)/obj/tests/cli/%.o
	$(call say,LINK) $(LINK) -shared $< -o $@

$(CLI_TESTS)/test_cli_tune $(CLI_TESTS)/test_cli_shapes: | $(TUNE_PLUGINS)
$(CLI_TESTS)/test_cli_tune: | $(EXAMPLE_PLUGIN) $(BUILD)/tests/drivers/simulated/libcuda.so.1
$(CLI_TESTS)/test_cli_check $(CLI_TESTS)/test_cli_verify: | $(CHECK_PLUGIN)
$(CLI_TESTS)/test_cli_check: | $(TUNE_PLUGINS) $(BUILD)/tests/drivers/simulated/libcuda.so.1
$(CLI_TESTS)/test_cli_commands: | $(CHECK_PLUGIN) $(HELP_FILES)
$(CLI_TESTS)/test_cli_compare: | $(TUNE_PLUGINS) $(CLI_TESTS)/kpick-simulated \
	$(addprefix $(BUILD)/tests/drivers/simulated/,libcuda.so.1 libamdhip64.so.6)
$(CLI_TESTS)/test_cli_spaces: | $(SPACE_PLUGIN)
$(CLI_TESTS)/test_cli_files: | $(CHECK_PLUGIN)

# All of its code is in the library that it links.
$(CLI_TESTS)/libthin_plugin.so: $(CHECK_PLUGIN)
	$(call say,LINK) $(LINK) -shared -L$(@D) -Wl,--no-as-needed -lchecked_plugin -o $@
$(CLI_TESTS)/test_cli_verify: | $(CLI_TESTS)/libthin_plugin.so
$(CLI_TESTS)/test_cli_ranges: $(filter-out %/cli/main.o,$(CLI_OBJECTS))
$(CLI_TESTS)/test_cli_engine: $(call objects,examples/engine/tokens.c) | $(ENGINE)
