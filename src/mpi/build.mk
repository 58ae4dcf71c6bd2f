# libkpick-mpi is optional, and uses the core's public API alone. MPI_PACKAGE is the pkg-config name
# of the MPI to build against; empty leaves it out.
MPI_PACKAGE ?= mpi-c
HAVE_MPI := $(if $(MPI_PACKAGE),$(shell $(PKG_CONFIG) --exists $(MPI_PACKAGE) 2>/dev/null && echo yes))
MPI_SOURCES := $(wildcard src/mpi/*.c)

ifeq ($(HAVE_MPI),yes)
MPI_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MPI_PACKAGE)))
MPI_LIBS := $(shell $(PKG_CONFIG) --libs $(MPI_PACKAGE))
MPI_OBJECTS := $(call objects,$(MPI_SOURCES))
$(BUILD)/obj/src/mpi/%: LOCAL_FLAGS += $(MPI_CFLAGS)

MPI_LINK_FLAGS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN' -lkpick $(MPI_LIBS)
$(eval $(call library,kpick-mpi,$(MPI_OBJECTS),$$(MPI_LINK_FLAGS)))
$(BUILD)/lib/libkpick-mpi.so.$(VERSION): $(BUILD)/lib/libkpick.so
else
NOT_BUILT_HERE += $(MPI_SOURCES)
NOT_INSTALLED += include/kpick/mpi.h
.PHONY: mpi-absent
all: mpi-absent
mpi-absent:
	@echo 'libkpick-mpi is left out: pkg-config finds no MPI (MPI_PACKAGE=$(MPI_PACKAGE)).'
endif
