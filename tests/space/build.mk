SPACE_TESTS := $(filter $(BUILD)/tests/space/%,$(TEST_PROGRAMS))

$(SPACE_TESTS): $(call objects,tests/space/kernel.c tests/cache/scratch.c)
$(BUILD)/tests/space/test_space_contention: $(call objects,tests/selection/table.c)
$(BUILD)/tests/space/test_space_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)

# The real NVRTC, from `make deps-ci`, compiles each point; the simulated driver stands in for them.
NVRTC_PLUGIN := $(BUILD)/tests/space/libsimulated_blur.so
$(NVRTC_PLUGIN): $(call objects,examples/spaces/nvrtc_blur.c tests/space/simulated_blur.c)
	$(call say,LINK) $(LINK) -shared $^ -ldl -o $@

.PHONY: test-nvrtc
test-nvrtc: $(CLI) $(NVRTC_PLUGIN) $(BUILD)/tests/drivers/simulated/libcuda.so.1
	@nvrtc=$$(echo $(BUILD)/nvrtc-venv/lib/*/site-packages/nvidia/cuda_nvrtc/lib); \
	KPICK_TEST_BUILD=$(BUILD) LD_LIBRARY_PATH=$(BUILD)/tests/drivers/simulated:$$nvrtc $(CLI) tune \
	--plugin $(NVRTC_PLUGIN) --arch cuda --shape 100,60 --cache /dev/null --json >$(BUILD)/nvrtc.json
	@grep -q '"ruled_out": 0' $(BUILD)/nvrtc.json && grep '"winner": "tiled/' $(BUILD)/nvrtc.json
