# The command links the objects of the core and the ops, so it needs no kpick library at run time.

CLI_SOURCES := $(wildcard src/cli/*.c src/cli/*/*.c)
CLI_VULKAN_SOURCE := src/cli/gpu_check/application_vulkan.c
ifeq ($(HAVE_VULKAN),yes)
$(BUILD)/obj/src/cli/%: LOCAL_FLAGS += -Iimpls -DWITH_VULKAN_HEADERS $(VULKAN_CFLAGS)
else
$(BUILD)/obj/src/cli/%: LOCAL_FLAGS += -Iimpls
CLI_SOURCES := $(filter-out $(CLI_VULKAN_SOURCE),$(CLI_SOURCES))
NOT_BUILT_HERE += $(CLI_VULKAN_SOURCE)
endif

# The report's page, style and scripts. The scripts are joined in this order, and share one scope.
REPORT_SCRIPTS := dom format marks model table plot winners size shapes race search summary main
REPORT_PAGE := $(addprefix src/cli/report/page/,page.html page.css $(REPORT_SCRIPTS:=.js))
REPORT_TEMPLATE := $(BUILD)/obj/src/cli/report/template

$(REPORT_TEMPLATE).c: src/cli/report/embed $(REPORT_PAGE)
	$(call say,EMBED) sh $^ >$@
$(REPORT_TEMPLATE).o: $(REPORT_TEMPLATE).c $(FLAGS_STAMP)
	$(call say,CC) $(COMPILE) -c $< -o $@

CLI_OBJECTS := $(call objects,$(CLI_SOURCES)) $(REPORT_TEMPLATE).o \
	$(OPS_OBJECTS) $(CORE_OBJECTS) $(SIMULATE_OBJECTS) $(READER_OBJECTS)
CLI := $(BUILD)/bin/kpick

# A plugin must use the command's copy of the library. With the library's soname, the command also
# stands in for a libkpick.so that the plugin was linked against.
CLI_EXPORTS := -Wl,--export-dynamic,-soname,libkpick.so.$(MAJOR),--version-script=$(BUILD)/cli.map

# It hides nothing, since a plugin may need a sanitizer's symbols too.
$(BUILD)/cli.map: $(VERSION_SCRIPT)
	@mkdir -p $(@D); grep -v 'local:' $< >$@

$(CLI): $(CLI_OBJECTS) $(BUILD)/cli.map
	$(call say,LINK) $(LINK) $(CLI_EXPORTS) $(filter %.o,$^) $(CORE_LIBS) -o $@

all: $(CLI)

# The command prints these from its option tables. A cross build that cannot run it goes on without
# them, unless EMULATOR names something that can, such as qemu-aarch64.
MAN_PAGE := man/man1/kpick.1
COMPLETION := bash-completion/completions/kpick
HELP_FILES := $(addprefix $(BUILD)/share/,$(MAN_PAGE) $(COMPLETION))

$(BUILD)/share/$(MAN_PAGE): HELP_FORM := --man
$(BUILD)/share/$(COMPLETION): HELP_FORM := --bash-completion
$(HELP_FILES): $(CLI)
	$(call say,HELP) if $(EMULATOR) $< --version >/dev/null 2>&1; \
	then $(EMULATOR) $< help $(HELP_FORM) >$@; \
	else rm -f $@; echo '$@ is left out: $< does not run here; set EMULATOR.'; fi

all: $(HELP_FILES)

# A folder to copy to a GPU machine. Debug information would name paths in the checkout. Jansson
# goes beside the command, unless it was linked statically, and OpenMP is left out.
GPU_CHECK := $(BUILD)/gpu-check

$(GPU_CHECK)/kpick: $(patsubst %/threaded/openmp.o,%/threaded/absent.o,$(CLI_OBJECTS))
	$(call say,LINK) $(LINK) $^ $(filter-out $(OPENMP_LIBS),$(CORE_LIBS)) \
	-Wl,--strip-debug,-rpath,'$$ORIGIN' -o $@ && \
	rm -f $(@D)/libjansson.so* && \
	ldd $@ | sed -n 's/.*libjansson.* => \(.*\) (0x.*/\1/p' | xargs -r -I{} cp -L {} $(@D)

$(GPU_CHECK)/run: src/cli/gpu_check/run $(GPU_CHECK)/kpick $(GPU_CHECK)/README.md
	$(call say,COPY) install -m 755 $< $@

$(GPU_CHECK)/README.md: docs/gpu.md
	$(call say,COPY) cp $< $@

# With no GPU arch (77) the folder is still what was asked for.
.PHONY: gpu-check
gpu-check: $(GPU_CHECK)/run
	@$< --output $(BUILD)/gpu-check.json $(GPU_CHECK_OPTIONS) || [ $$? -eq 77 ]
