# clang-format, clang-tidy and ruff read all code; the static analyzer and mypy read the source
# alone. Each C file is checked with the flags that it is built with: its stamp sits beside its
# object.

C_FILES := $(sort $(shell find include src impls python examples tests bench -name '*.[ch]' \
	-o -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh'))
FORMATTED := $(C_FILES) $(wildcard src/cli/report/page/*.js)
LINTED := $(filter-out $(NOT_BUILT_HERE),$(filter %.c,$(C_FILES)))
HEADERS := $(filter %.h %.hpp,$(C_FILES))
TIDY_FLAGS = $(BASE_CPPFLAGS) $(CPPFLAGS) $(LOCAL_FLAGS)
# Huge pages for its heap make it a sixth faster.
TIDY = GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864 \
	clang-tidy --quiet $(1) $< -- $(or $(2),$(TIDY_FLAGS)) >$@.log 2>&1 || \
	{ cat $@.log; exit 1; }; mv $@.log $@
# This checker asks for C11's Annex K functions, which glibc lacks.
ANNEX_K := clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling
# These are for other languages and systems, and only take time.
FOREIGN := osx optin.osx fuchsia webkit cplusplus optin.cplusplus nullability apiModeling.google \
	apiModeling.llvm
ANALYZER_CHECKS := clang-analyzer-*,-$(ANNEX_K) $(FOREIGN:%=,-clang-analyzer-%.*)

# Virtual environments and build folders hold other people's files, and copies.
PYTHON_FILES = $(sort $(patsubst ./%,%,$(shell find . -type d \( -name .git -o -name build \
	-o -path './$(BUILD)' -o -exec test -e {}/pyvenv.cfg \; \) -prune -o -name '*.py' -print)))
LINTERS := $(BUILD)/lint-venv/bin
RUFF = $(LINTERS)/ruff $(1) --quiet --no-cache --config .ci/ruff.toml $(PYTHON_FILES)

.PHONY: format format-check include-check python-linters lint-python lint-links lint analyze

python-linters:
	@[ -x $(LINTERS)/ruff ] && [ -x $(LINTERS)/mypy ] || \
		{ echo 'ruff and mypy are missing: run `make deps-ci`.' >&2; exit 1; }

format: python-linters
	@clang-format -i $(FORMATTED)
	@$(call RUFF,format)

format-check:
	@clang-format --dry-run --Werror $(FORMATTED)

include-check: $(filter $(BUILD)/obj/src/%,$(CLI_OBJECTS))
	@sh .ci/check-includes src
	@sh .ci/check-calls $^

lint-python: python-linters
	@$(call RUFF,format --diff)
	@$(call RUFF,check)
	@$(LINTERS)/mypy --strict --config-file .ci/mypy.ini --cache-dir $(BUILD)/mypy-cache \
		$(filter-out tests/%,$(PYTHON_FILES))

lint-links:
	@python3 .ci/check_links.py README.md $(wildcard docs/*.md tests/*/README.md)

# The analyzer's pass runs the other checks too, so with both goals a file is parsed once.
ANALYZED := $(filter src/% impls/% python/%,$(LINTED))
TIDIED := $(filter-out $(if $(filter analyze,$(MAKECMDGOALS)),$(ANALYZED)),$(LINTED))

lint: format-check include-check lint-python lint-links \
	$(patsubst %,$(BUILD)/obj/%.tidy,$(basename $(TIDIED) $(filter %.cpp,$(C_FILES))))

analyze: $(ANALYZED:%.c=$(BUILD)/obj/%.analyzed)

$(BUILD)/obj/%.tidy: %.c .clang-tidy $(HEADERS)
	$(call say,TIDY) $(call TIDY)

# In C++ this one objects to every struct that has a function.
CXX_CHECKS := -misc-non-private-member-variables-in-classes
$(BUILD)/obj/%.tidy: %.cpp .clang-tidy $(HEADERS)
	$(call say,TIDY) $(call TIDY,--checks=$(CXX_CHECKS),$(call as_cxx,$(TIDY_FLAGS)))

$(BUILD)/obj/%.analyzed: %.c .clang-tidy $(HEADERS)
	$(call say,SCAN) $(call TIDY,--checks='$(ANALYZER_CHECKS)')
