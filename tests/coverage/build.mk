COVERAGE := $(BUILD)/coverage
COUNTED_EXIT := $(call objects,tests/coverage/counted_exit.c)

.PHONY: coverage
coverage: $(COUNTED_EXIT)
	@find $(COVERAGE) -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) BUILD=$(COVERAGE) CC=gcc QUICK=1 OPENMP=$(OPENMP) LDFLAGS='-Wl,--wrap=_exit $<' \
		CFLAGS='-O0 -g --coverage -fprofile-update=atomic' test
	@gcov -n $$(find $(COVERAGE)/obj/src -name '*.gcno') 2>/dev/null | \
		awk -f tests/coverage/summary.awk
