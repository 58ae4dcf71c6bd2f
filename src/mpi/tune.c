/* Distributed startup tuning: a shard, an exchange, and then whatever is left. */
#include <string.h>

#include "mpi/communicator.h"
#include "mpi/likeness.h"
#include "mpi/share.h"

typedef struct {
    kpick_context *context;
    kpick_suite *suite;
    kpick_tune_options options;
    kpick_tune_summary shard; /* its elapsed_ns is the slowest rank's */
    bool is_cancelled;
    first_failure failure;
} tuning;

/* The core's limit on any struct_size. */
enum { MAX_STRUCT_SIZE = 512 };

static kpick_status invalid(const char *message)
{
    return kpick_set_error(KPICK_ERROR_INVALID, message);
}

static kpick_status read_options(const kpick_tune_options *given, kpick_tune_options *out)
{
    *out = (kpick_tune_options){.struct_size = sizeof *out};
    if (!given)
        return KPICK_OK;
    size_t size = given->struct_size;
    if (size < offsetof(kpick_tune_options, shard) || size > MAX_STRUCT_SIZE)
        return invalid("set kpick_tune_options.struct_size to sizeof(kpick_tune_options)");
    for (size_t i = sizeof *out; i < size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return invalid("kpick_tune_options sets fields that this version of kpick lacks");
    memcpy(out, given, size < sizeof *out ? size : sizeof *out);
    out->struct_size = sizeof *out;
    if (out->shard || out->shard_count)
        return invalid("kpick_mpi_tune picks the shards: leave shard and shard_count zero");
    return KPICK_OK;
}

static bool can_hold_totals(const kpick_tune_summary *summary)
{
    size_t required = offsetof(kpick_tune_summary, elapsed_ns) + sizeof summary->elapsed_ns;
    return summary->struct_size >= required && summary->struct_size <= MAX_STRUCT_SIZE;
}

static void write_summary(kpick_tune_summary *summary, kpick_tune_summary totals)
{
    size_t size = totals.struct_size = summary->struct_size;
    memset(summary, 0, size);
    memcpy(summary, &totals, size < sizeof totals ? size : sizeof totals);
}

static kpick_status check_arguments(tuning *run, const kpick_tune_options *options,
                                    const kpick_tune_summary *summary)
{
    if (!run->context || !run->suite)
        return invalid(run->suite ? "kpick_mpi_tune: context is NULL"
                                  : "kpick_mpi_tune: suite is NULL");
    if (summary && !can_hold_totals(summary))
        return invalid("set kpick_tune_summary.struct_size to sizeof(kpick_tune_summary)");
    kpick_op *op, *found;
    for (size_t i = 0; (op = kpick_suite_op_at(run->suite, i)); i++)
        if (kpick_op_find_on(run->context, kpick_op_device(op), kpick_op_name(op), &found) !=
                KPICK_OK ||
            found != op)
            return invalid("kpick_mpi_tune: the suite has an op of another context");
    return read_options(options, &run->options);
}

static void tune_shard_and_share(tuning *run, MPI_Comm group)
{
    int rank = 0, size = 1;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &size);
    if (size == 1)
        return;
    kpick_tune_options options = run->options;
    options.shard = (uint32_t)rank;
    options.shard_count = (uint32_t)size;
    /* A case that fails here has another turn later, and that one is reported. */
    kpick_status status = kpick_suite_tune(run->suite, &options, &run->shard);
    run->is_cancelled = status == KPICK_ERROR_CANCELLED;
    if (run->is_cancelled)
        note_step(&run->failure, status);

    /* Waiting for the slowest rank spends the budget too. */
    int code = MPI_Allreduce(MPI_IN_PLACE, &run->shard.elapsed_ns, 1, MPI_UINT64_T, MPI_MAX, group);
    note_step(&run->failure, mpi_status(code, "waiting for the other shards"));
    share_decisions(run->context, group, rank, size, &run->failure);
}

static kpick_tune_summary tune_the_rest(tuning *run)
{
    kpick_tune_options options = run->options;
    uint64_t spent_ns = run->shard.elapsed_ns;
    /* Zero would mean no budget. */
    if (options.budget_ns)
        options.budget_ns = options.budget_ns > spent_ns ? options.budget_ns - spent_ns : 1;
    kpick_tune_summary totals = {.struct_size = sizeof totals};
    note_step(&run->failure, kpick_suite_tune(run->suite, &options, &totals));

    /* What this rank raced in its shard has now been counted as settled. */
    uint64_t raced_before = run->shard.raced < totals.settled ? run->shard.raced : totals.settled;
    totals.settled -= raced_before;
    totals.raced += raced_before;
    totals.trials += run->shard.trials;
    totals.elapsed_ns += spent_ns;
    return totals;
}

kpick_status kpick_mpi_tune(kpick_context *context, kpick_suite *suite, MPI_Comm comm,
                            const kpick_tune_options *options, kpick_tune_summary *summary)
{
    MPI_Comm everyone, group = MPI_COMM_NULL;
    kpick_status status = communicator_duplicate(comm, &everyone);
    if (status != KPICK_OK)
        return status;
    tuning run = {.context = context, .suite = suite, .shard.struct_size = sizeof run.shard};
    /* A rank that cannot tune still takes part in the split, and joins no group. */
    int colour = MPI_UNDEFINED;
    bool can_tune = note_step(&run.failure, check_arguments(&run, options, summary)) &&
                    note_step(&run.failure, likeness_of(suite, &colour));
    int code = MPI_Comm_split(everyone, colour, 0, &group);
    if (note_step(&run.failure, mpi_status(code, "grouping like ranks")) && can_tune) {
        tune_shard_and_share(&run, group);
        communicator_free(&group);
    }
    communicator_free(&everyone);

    kpick_tune_summary totals = can_tune && !run.is_cancelled ? tune_the_rest(&run) : run.shard;
    totals.unfinished = kpick_suite_case_count(suite) - totals.settled - totals.raced -
                        totals.provisional - totals.failed;
    if (summary && can_hold_totals(summary))
        write_summary(summary, totals);
    return run.failure.status == KPICK_OK
               ? KPICK_OK
               : kpick_set_error(run.failure.status, run.failure.message);
}
