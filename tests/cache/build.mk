CACHE_TESTS := $(BUILD)/tests/cache

$(filter $(CACHE_TESTS)/test_cache_%,$(TEST_PROGRAMS)): $(call objects,tests/cache/scratch.c)
$(CACHE_TESTS)/test_cache_command: $(call objects,tests/cli/launch.c) | $(CLI)
$(CACHE_TESTS)/test_cache_memory: TEST_LIBS += $(WRAP_ALLOCATIONS)
$(CACHE_TESTS)/test_cache_sharing: TEST_LIBS += -Wl,--wrap=write,--wrap=rename,--wrap=fdatasync

# localedef complains of the categories left out. Where it makes nothing, the test says it skipped.
$(CACHE_TESTS)/test_cache_text: | $(CACHE_TESTS)/comma
$(CACHE_TESTS)/comma: tests/cache/comma.locale tests/cache/comma.charmap
	$(call say,GEN) localedef -c -i $< -f $(word 2,$^) $@ >/dev/null 2>&1; mkdir -p $@; touch $@
