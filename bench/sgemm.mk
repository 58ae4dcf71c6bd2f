SHARED_BENCHES += $(BUILD)/bench/sgemm
$(BUILD)/bench/sgemm: BENCH_LIBS += -lkpick-ops
$(BUILD)/bench/sgemm: $(call objects,$(wildcard bench/sgemm/*.c)) $(BUILD)/lib/libkpick-ops.so
