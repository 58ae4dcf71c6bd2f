SHARED_BENCHES += $(BUILD)/bench/cpp
$(BUILD)/bench/cpp: private BENCH_LIBS += $(CXX_LIBS)
$(BUILD)/obj/bench/cpp.o: LOCAL_FLAGS += -falign-functions=64 -falign-loops=64
