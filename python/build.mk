# The Python package, whole, in $(BUILD)/python/kpick. setup.py makes the wheel from it.

PYTHON ?= python3
PYTHON_PACKAGE := $(BUILD)/python/kpick
PYTHON_HEADERS = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

$(BUILD)/obj/python/%: LOCAL_FLAGS += $(STRICT_WARNINGS)
$(BUILD)/obj/python/core/%: LOCAL_FLAGS += -isystem '$(PYTHON_HEADERS)' -fno-plt
$(BUILD)/obj/python/tool.%: LOCAL_FLAGS += -Isrc

# The extension holds its own copy of the library, and exports none of it. Jansson goes beside it.
$(PYTHON_PACKAGE)/_core.abi3.so: $(call objects,$(wildcard python/core/*.c)) $(CORE_OBJECTS)
	$(call say,LINK) echo '{ global: PyInit__core; local: *; };' >$(BUILD)/python.map && \
	$(LINK) -shared $^ $(CORE_LINK_FLAGS) -o $@ \
	-Wl,--strip-debug,-rpath,'$$ORIGIN',--version-script=$(BUILD)/python.map && \
	rm -f $(@D)/libjansson.so* && \
	ldd $@ | sed -n 's/.*libjansson.* => \(.*\) (0x.*/\1/p' | xargs -r -I{} cp -L {} $(@D)

TOOL_FOLDERS := base explain report
$(BUILD)/obj/python/commands.a: $(REPORT_TEMPLATE).o $(CORE_OBJECTS) $(READER_OBJECTS) \
		$(call objects,$(wildcard $(TOOL_FOLDERS:%=src/cli/%/*.c)))
	$(call say,AR) rm -f $@ && $(AR) qcs $@ $^
$(PYTHON_PACKAGE)/_tool: $(BUILD)/obj/python/tool.o $(BUILD)/obj/python/commands.a
	$(call say,LINK) $(LINK) $^ $(CORE_LIBS) -Wl,--strip-debug,-rpath,'$$ORIGIN' -o $@

PYTHON_SOURCES := $(wildcard $(addprefix python/kpick/,*.py *.pyi *.typed))
$(PYTHON_SOURCES:%=$(BUILD)/%): $(BUILD)/%: %
	@mkdir -p $(@D) && cp $< $@

.PHONY: python wheel
python: $(addprefix $(PYTHON_PACKAGE)/,_core.abi3.so _tool) $(PYTHON_SOURCES:%=$(BUILD)/%)

wheel: python
	@rm -rf $(BUILD)/wheel && KPICK_BUILD='$(abspath $(BUILD))' \
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps -w $(BUILD)/wheel .
	@echo $(BUILD)/wheel/*.whl
