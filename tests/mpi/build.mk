# test_mpi needs nothing of MPI. It starts `ranks`, which does, once for each scenario.
MPI_RANK_SOURCES := $(filter-out %/test_mpi.c,$(wildcard tests/mpi/*.c))

$(BUILD)/obj/tests/mpi/%: LOCAL_FLAGS += $(MPI_CFLAGS)

ifeq ($(HAVE_MPI),yes)
$(BUILD)/obj/tests/mpi/test_mpi.%: LOCAL_FLAGS += -DHAVE_MPI
$(BUILD)/tests/mpi/test_mpi: $(BUILD)/tests/mpi/ranks
$(BUILD)/tests/mpi/ranks: $(call objects,$(MPI_RANK_SOURCES) tests/dispatch/fake_device.c tests/space/kernel.c) \
		$(MPI_OBJECTS) $(CORE_OBJECTS) $(TEST_SUPPORT)
	$(call say,LINK) $(LINK) $^ $(WRAP_ALLOCATIONS) $(CMOCKA_LIBS) $(MPI_LIBS) $(CORE_LIBS) -o $@
else
NOT_BUILT_HERE += $(MPI_RANK_SOURCES)
endif
