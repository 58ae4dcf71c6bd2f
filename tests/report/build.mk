# The report's page in a real browser. It is the same in every configuration, so `make test` leaves
# it to this goal.

CHROMIUM ?= chromium

.PHONY: test-page
test-page: $(CLI)
ifeq ($(and $(shell command -v $(CHROMIUM)),$(shell command -v python3)),)
	@echo '[  SKIPPED ] the checks of the page need $(CHROMIUM) and python3: make deps-ci'
	@echo '0 passed, 0 failed, 1 skipped'
	@$(if $(NO_SKIPS),false,true)
else
	@python3 -B tests/report/test_page.py $(CLI) $(CHROMIUM)
endif
