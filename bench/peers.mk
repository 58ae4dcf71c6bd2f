# The peers that dispatch, decisions, spaces and startup are measured beside. Each is optional.

PEERS := $(BUILD)/bench/peers
PEER_WORK := $(call objects,src/cli/load/loop.c)
PEER_PROCESSES := $(PEERS)/quadrants_peer.py $(PEERS)/libwork.so

ifeq ($(shell $(PKG_CONFIG) --exists starpu-1.3 2>/dev/null && echo yes),yes)
PEER_PROCESSES += $(PEERS)/starpu
$(BUILD)/obj/bench/peers/starpu.%: LOCAL_FLAGS += \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags starpu-1.3))
else
NOT_BUILT_HERE += bench/peers/starpu.c
endif

ifeq ($(shell $(PKG_CONFIG) --exists fftw3 2>/dev/null && echo yes),yes)
$(BUILD)/obj/bench/peers/fftw.%: LOCAL_FLAGS += $(shell $(PKG_CONFIG) --cflags fftw3) -fno-plt
$(BUILD)/bench/dispatch $(BUILD)/bench/startup: $(call objects,bench/peers/fftw.c)
$(BUILD)/bench/dispatch $(BUILD)/bench/startup: BENCH_LIBS += $(shell $(PKG_CONFIG) --libs fftw3)
else
NOT_BUILT_HERE += bench/peers/fftw.c
endif

$(call objects,bench/locked_in/subjects.c $(addprefix bench/peers/,fftw.c ifunc.c locked_table.c)): \
	LOCAL_FLAGS += -falign-functions=64 -falign-loops=64
# The loader runs the resolver before a sanitizer has started.
$(BUILD)/obj/bench/peers/ifunc.o: LOCAL_FLAGS += -fno-sanitize=all

$(PEERS)/starpu: $(call objects,bench/peers/starpu.c) $(PEER_WORK)
	$(call say,LINK) $(LINK) $^ $(shell $(PKG_CONFIG) --libs starpu-1.3) -lm -o $@

$(PEERS)/libwork.so: $(call objects,bench/peers/work.c) $(PEER_WORK)
	$(call say,LINK) $(LINK) -shared $^ -lm -o $@

$(PEERS)/libifunc.so: $(call objects,bench/peers/ifunc.c)
	$(call say,LINK) $(LINK) -shared $^ -o $@

$(PEERS)/%.py: bench/peers/%.py
	$(call say,COPY) cp $< $@

# Changes when a peer is installed: make would not miss an object that it has never built.
$(PEERS)/absent: FORCE
	@mkdir -p $(@D); absent='$(filter bench/peers/%,$(NOT_BUILT_HERE))'; \
	[ -e $@ ] && [ "$$absent" = "$$(cat $@)" ] || echo "$$absent" >$@
$(call objects,bench/peers/process.c bench/startup.c): $(PEERS)/absent

$(BUILD)/bench/spaces: $(call objects,bench/peers/process.c) | $(PEERS)/kernel_tuner_peer.py
$(BUILD)/bench/dispatch $(BUILD)/bench/decisions: $(call objects,bench/peers/process.c) \
	| $(PEER_PROCESSES)
$(BUILD)/bench/dispatch: $(call objects,bench/locked_in/subjects.c bench/peers/locked_table.c) \
	$(PEERS)/libifunc.so
$(BUILD)/bench/dispatch: BENCH_LIBS += -L$(PEERS) -Wl,-rpath,'$$ORIGIN/peers' -lifunc
$(BUILD)/bench/decisions: $(LOAD_OBJECTS)
