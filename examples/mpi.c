/* Races two allreduce algorithms as a collective op, then tunes a suite across the ranks.
 *
 * Usage: mpirun -n RANKS mpi */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/mpi.h>
#include <kpick/ops.h>

enum { MOST_VALUES = 1 << 16, CALLS = 100 };

static int rank, ranks;
static double values[MOST_VALUES], sums[MOST_VALUES], passing[MOST_VALUES];

static void check(kpick_status status)
{
    if (status != KPICK_OK) {
        fprintf(stderr, "mpi: rank %d: %s\n", rank, kpick_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

/* Ranks that mixed these two would wait for each other for ever. */
static int sum_by_tree(void *args, const kpick_launch *launch)
{
    int count = (int)launch->shape[0];
    int code = MPI_Reduce(args, sums, count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    return code ? code : MPI_Bcast(sums, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static int sum_by_ring(void *args, const kpick_launch *launch)
{
    int count = (int)launch->shape[0], code = MPI_SUCCESS;
    memcpy(sums, args, (size_t)count * sizeof *sums);
    memcpy(passing, args, (size_t)count * sizeof *passing);
    for (int step = 1; step < ranks && code == MPI_SUCCESS; step++) {
        code =
            MPI_Sendrecv_replace(passing, count, MPI_DOUBLE, (rank + 1) % ranks, 0,
                                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            sums[i] += passing[i];
    }
    return code;
}

/* Gives the number of wrong sums. */
static int race_allreduce(kpick_context *context)
{
    kpick_op *op;
    kpick_op_desc desc = {.struct_size = sizeof desc, .name = "allreduce", .rank = 1};
    kpick_impl_desc tree = {.struct_size = sizeof tree, .name = "tree", .run = sum_by_tree};
    kpick_impl_desc ring = {.struct_size = sizeof ring, .name = "ring", .run = sum_by_ring};
    check(kpick_op_create(context, &desc, &op));
    check(kpick_op_add(op, &tree));
    check(kpick_op_add(op, &ring));
    check(kpick_mpi_collective(op, MPI_COMM_WORLD));

    int wrong = 0;
    for (int i = 0; i < MOST_VALUES; i++)
        values[i] = i + rank;
    for (int64_t count = 16; count <= MOST_VALUES; count *= 64) {
        for (int call = 0; call < CALLS; call++) {
            check(kpick_call(op, &count, values));
            for (int i = 0; i < count; i++)
                wrong += sums[i] != ranks * (i + (ranks - 1) / 2.0);
        }
        const char *winner = kpick_winner(op, &count);
        if (rank == 0)
            printf("allreduce of %" PRId64 " values, after %d calls: %s\n", count, CALLS,
                   winner ? winner : "still racing");
    }
    return wrong;
}

static void tune_together(kpick_context *context)
{
    kpick_suite *suite;
    kpick_tune_options options = {.struct_size = sizeof options, .budget_ns = 2000000000};
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    check(kpick_suite_create(&suite));
    check(kpick_ops_suite(context, NULL, suite));
    check(kpick_mpi_tune(context, suite, MPI_COMM_WORLD, &options, &summary));
    printf("rank %d: of %zu cases, it raced %" PRIu64 ", was given %" PRIu64
           " and had no time for %" PRIu64 "\n",
           rank, kpick_suite_case_count(suite), summary.raced + summary.provisional,
           summary.settled, summary.unfinished);
    kpick_suite_destroy(suite);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    kpick_context *context;
    check(kpick_context_create(NULL, &context));
    int wrong = race_allreduce(context);
    tune_together(context);
    kpick_context_destroy(context);
    MPI_Finalize();
    if (wrong)
        fprintf(stderr, "mpi: rank %d: %d sums are wrong\n", rank, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
