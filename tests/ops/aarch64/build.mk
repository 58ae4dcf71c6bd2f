# `make test-neon` builds test_ops_native with a cross compiler, by the rules of a native build, and
# runs it under qemu-user. It needs no aarch64 library but the C library: this folder stands in for
# cmocka and for the cache, and the linker then drops all that would call Jansson.

QEMU ?= qemu-aarch64
CROSS_BUILD := $(BUILD)/aarch64
CROSS_TEST := tests/ops/aarch64/checks

ifdef IS_CROSS_BUILD
$(BUILD)/obj/tests/%: LOCAL_FLAGS += -Itests/ops/aarch64 -O2

$(BUILD)/$(CROSS_TEST).elf: $(OPS_CHECKS) \
		$(filter-out %/cache/cache.o %/cache/calibration_file.o,$(CORE_OBJECTS)) \
		$(call objects,$(PORTABLE_OPS_SOURCES) $(NEON_SOURCES) tests/ops/test_ops_native.c \
		$(wildcard tests/ops/aarch64/*.c))
	$(call say,LINK) $(LINK) -Wl,--gc-sections $^ -lm -ldl -o $@

$(BUILD)/$(CROSS_TEST): $(BUILD)/$(CROSS_TEST).elf FORCE
	@libc=$$($(CC) -print-file-name=libc.so.6); \
	printf '#!/bin/sh\nexec %s -L "%s" "$$0.elf"\n' '$(QEMU)' "$${libc%/*}/.." >$@; chmod +x $@
endif

.PHONY: test-neon
test-neon:
ifeq ($(and $(HAVE_CROSS_CC),$(shell command -v $(QEMU))),)
	@echo '[  SKIPPED ] the NEON checks need $(CROSS)gcc, its C library and $(QEMU): make deps-ci'
	@echo '0 passed, 0 failed, 1 skipped'
	@$(if $(NO_SKIPS),false,true)
else
	@$(MAKE) IS_CROSS_BUILD=1 BUILD=$(CROSS_BUILD) CC=$(CROSS)gcc OBJCOPY=$(CROSS)objcopy \
		CFLAGS='-O0 -ffunction-sections -fdata-sections' SANITIZE= \
		$(CROSS_BUILD)/$(CROSS_TEST)
	@sh tests/run $(CROSS_BUILD)/$(CROSS_TEST)
endif
