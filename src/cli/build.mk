# The command links the core's objects, so it needs no kpick library at run time.

CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c src/cli/*/*.c))
CLI := $(BUILD)/bin/kpick

$(CLI): $(CLI_OBJECTS) $(CORE_OBJECTS) $(SIMULATE_OBJECTS)
	$(call say,LINK) $(LINK) $^ $(CORE_LIBS) -o $@

all: $(CLI)
PROGRAMS += $(CLI)
