# The baseline is of the libraries as gcc builds them for x86-64, with debug information.

ABI_BASELINE := tests/abi/baseline

.PHONY: abi-description abi-check abi-baseline
abi-description: $(patsubst %,$(BUILD)/lib/lib%.so,$(LIBRARIES))
	@rm -rf $(BUILD)/abi && mkdir $(BUILD)/abi && sh tests/abi/describe $(BUILD)/lib $(BUILD)/abi

abi-check: abi-description
	@sh tests/abi/has-teeth $(BUILD)/abi
	@sh tests/abi/compare $(ABI_BASELINE) $(BUILD)/abi && echo 'the ABI keeps all of its baseline'

# For a release: what has been added is then held too. It never records a break.
abi-baseline: $(if $(wildcard $(ABI_BASELINE)),abi-check,abi-description)
	mkdir -p $(ABI_BASELINE) && cp $(BUILD)/abi/*.abi $(BUILD)/abi/facts.txt $(ABI_BASELINE)
