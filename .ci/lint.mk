# clang-format and clang-tidy read all code; the static analyzer reads the source alone. Each file
# is checked with the flags that it is built with: its stamp sits beside its object.

C_FILES := $(sort $(shell find include src impls examples tests bench -name '*.[ch]' \
	-o -name '*.cu' -o -name '*.cuh'))
LINTED := $(filter-out $(NOT_BUILT_HERE),$(filter %.c,$(C_FILES)))
HEADERS := $(filter %.h,$(C_FILES))
TIDY = clang-tidy --quiet $(1) $< -- $(BASE_CPPFLAGS) $(CPPFLAGS) $(LOCAL_FLAGS) >$@.log 2>&1 || \
	{ cat $@.log; exit 1; }; mv $@.log $@
# This checker asks for C11's Annex K functions, which glibc lacks.
ANNEX_K := clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling
ANALYZER_CHECKS := -*,clang-analyzer-*,-$(ANNEX_K)

.PHONY: format format-check lint analyze

format:
	clang-format -i $(C_FILES)

format-check:
	@clang-format --dry-run --Werror $(C_FILES)

lint: format-check $(patsubst %.c,$(BUILD)/obj/%.tidy,$(LINTED))

analyze: $(patsubst %.c,$(BUILD)/obj/%.analyzed,$(filter src/% impls/%,$(LINTED)))

$(BUILD)/obj/%.tidy: %.c .clang-tidy $(HEADERS)
	$(call say,TIDY) $(call TIDY)

$(BUILD)/obj/%.analyzed: %.c $(HEADERS)
	$(call say,SCAN) $(call TIDY,--checks='$(ANALYZER_CHECKS)')
