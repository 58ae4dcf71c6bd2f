/* kpick across the ranks of an MPI job; pkg-config name: kpick-mpi. The rules at the top of kpick.h
 * hold here too.
 *
 * Both functions are collective over `comm`, an intracommunicator that stays yours. They work on a
 * duplicate of it, where a failure of MPI is returned as KPICK_ERROR_DISAGREEMENT; only the
 * duplication itself is under comm's own error handler. kpick calls MPI on the calling thread, so
 * MPI's thread level must allow that. */
#ifndef KPICK_MPI_H
#define KPICK_MPI_H

#include <mpi.h>

#include <kpick/kpick.h>
#include <kpick/suite.h>

#ifdef __cplusplus
extern "C" {
#endif

/* kpick_op_set_collective for the ranks of comm, under the same rules: one thread at a time, and
 * before the op has met a shape. The op owns the duplicate. Destroy the op on every rank, before or
 * after MPI_Finalize. If this fails on one rank it fails on all, and the op is then only fit to be
 * destroyed. */
KPICK_API kpick_status kpick_mpi_collective(kpick_op *op, MPI_Comm comm);

/* kpick_suite_tune, shared out. Ranks with like devices and the same impls and cases each tune one
 * shard and share their decisions. Then each rank tunes whatever it still has no final verdict for,
 * with what is left of the budget. A rank that fails or is cancelled leaves none waiting, and the
 * status and summary are this rank's alone; cases that another rank decided count as settled.
 *
 * The suite's ops must belong to the context, and none of its ops may be destroyed meanwhile. One
 * thread at a time may use the suite, but for kpick_suite_cancel. options and summary may be NULL;
 * leave shard and shard_count zero. `progress` counts the shard's cases, and then all of them.
 * Nothing is kept after the call.
 *
 * A CPU's identity counts the cores that a process may use, so bind the ranks alike. A rank
 * writes only the decisions that it raced to its cache file. */
KPICK_API kpick_status kpick_mpi_tune(kpick_context *context, kpick_suite *suite, MPI_Comm comm,
                                      const kpick_tune_options *options,
                                      kpick_tune_summary *summary);

#ifdef __cplusplus
}
#endif

#endif
