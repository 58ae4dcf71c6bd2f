SHARED_BENCHES += $(BUILD)/bench/threads
$(BUILD)/obj/bench/threads.%: LOCAL_FLAGS += -Iimpls
$(BUILD)/bench/threads: private BENCH_LIBS += -lkpick-ops
$(BUILD)/bench/threads: $(BUILD)/lib/libkpick-ops.so $(call objects,bench/kernels/contest.c)
