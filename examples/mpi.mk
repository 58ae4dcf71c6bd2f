ifeq ($(HAVE_MPI),yes)
$(BUILD)/obj/examples/mpi.%: LOCAL_FLAGS += $(MPI_CFLAGS)
$(BUILD)/examples/mpi: EXAMPLE_LIBS += -lkpick-mpi $(MPI_LIBS)
$(BUILD)/examples/mpi: $(BUILD)/lib/libkpick-mpi.so
else
EXAMPLES := $(filter-out %/mpi,$(EXAMPLES))
NOT_BUILT_HERE += examples/mpi.c
endif
