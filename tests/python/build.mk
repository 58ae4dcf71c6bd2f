# What a user gets: the wheel, installed into the environment of `make deps-ci`.
.PHONY: test-python
test-python: wheel $(addprefix $(BUILD)/tests/drivers/simulated/,libcuda.so.1 libamdhip64.so.6)
	@$(BUILD)/test-venv/bin/python -m pip install --quiet --disable-pip-version-check \
		--force-reinstall $(BUILD)/wheel/*.whl
	@KPICK_TEST_BUILD='$(abspath $(BUILD))' $(BUILD)/test-venv/bin/python -B -m pytest -q \
		-p no:cacheprovider tests/python
