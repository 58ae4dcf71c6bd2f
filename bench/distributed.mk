ifeq ($(HAVE_MPI),yes)
SHARED_BENCHES += $(BUILD)/bench/distributed
$(BUILD)/obj/bench/distributed.%: LOCAL_FLAGS += $(MPI_CFLAGS)
$(BUILD)/bench/distributed: BENCH_LIBS += -lkpick-mpi -lkpick-ops $(MPI_LIBS) -lm
$(BUILD)/bench/distributed: $(BUILD)/lib/libkpick-mpi.so $(BUILD)/lib/libkpick-ops.so
else
BENCH_PROGRAMS := $(filter-out %/distributed,$(BENCH_PROGRAMS))
NOT_BUILT_HERE += bench/distributed.c
endif
