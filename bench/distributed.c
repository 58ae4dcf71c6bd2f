/* Distributed tuning: measured on two ranks, and simulated for more. Run from the project's root,
 * it starts its own ranks. */
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <kpick/mpi.h>
#include <kpick/ops.h>

#include "support/targets.h"

enum { SIDES = 11, CASES = SIDES * SIDES * SIDES, ROUNDS = 3 };
static const int64_t sides[SIDES] = {4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};

typedef struct {
    kpick_context *context;
    kpick_suite *suite;
} workload;

/* Of the latest tuning on one rank. */
static double case_ns[CASES];

static workload open_workload(void)
{
    workload made;
    kpick_op *sgemm;
    require(kpick_context_create(NULL, &made.context));
    require(kpick_suite_create(&made.suite));
    require(kpick_ops_suite(made.context, NULL, made.suite));
    require(kpick_op_find(made.context, "sgemm", &sgemm));
    kpick_suite_clear_cases(made.suite, NULL);
    for (int i = 0; i < CASES; i++) {
        int64_t shape[] = {sides[i / SIDES / SIDES], sides[i / SIDES % SIDES], sides[i % SIDES]};
        kpick_case desc = {.struct_size = sizeof desc, .op = sgemm, .shape = shape};
        require(kpick_suite_add_case(made.suite, &desc));
    }
    return made;
}

static void close_workload(workload work)
{
    kpick_suite_destroy(work.suite);
    kpick_context_destroy(work.context);
}

static int index_of(const kpick_case *which)
{
    int index = 0;
    for (int axis = 0; axis < 3; axis++) {
        int side = 0;
        while (side < SIDES - 1 && sides[side] != which->shape[axis])
            side++;
        index = index * SIDES + side;
    }
    return index;
}

static bool time_case(const kpick_progress *progress, void *user)
{
    uint64_t *previous_end_ns = user;
    if (!progress->impl) {
        case_ns[index_of(progress->current)] = (double)(progress->elapsed_ns - *previous_end_ns);
        *previous_end_ns = progress->elapsed_ns;
    }
    return true;
}

static bool add_case_time(const kpick_progress *progress, void *total_ns)
{
    if (!progress->impl)
        *(double *)total_ns += case_ns[index_of(progress->current)];
    return true;
}

/* A barrier that leaves the core idle, so as not to slow a rank that is tuning alone. */
static void wait_asleep(void)
{
    MPI_Request arrival;
    MPI_Ibarrier(MPI_COMM_WORLD, &arrival);
    for (int done = 0; MPI_Test(&arrival, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static double tune_alone(workload work)
{
    uint64_t previous_end_ns = 0;
    kpick_tune_options options = {
        .struct_size = sizeof options, .progress = time_case, .user = &previous_end_ns};
    double start = MPI_Wtime();
    require(kpick_suite_tune(work.suite, &options, NULL));
    return MPI_Wtime() - start;
}

static double tune_together(workload work, kpick_tune_summary *summary)
{
    double start = MPI_Wtime();
    require(kpick_mpi_tune(work.context, work.suite, MPI_COMM_WORLD, NULL, summary));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

/* With an impl forced nothing races, so tuning a shard only lists its cases. */
static double slowest_shard_ns(workload forced, uint32_t shards)
{
    double slowest_ns = 0;
    for (uint32_t shard = 0; shard < shards; shard++) {
        double total_ns = 0;
        kpick_tune_options options = {sizeof options, 0, add_case_time, &total_ns, shard, shards};
        require(kpick_suite_tune(forced.suite, &options, NULL));
        slowest_ns = fmax(slowest_ns, total_ns);
    }
    return slowest_ns;
}

static void print_estimates(workload tuned)
{
    double all_ns = 0, provisional_ns = 0;
    int provisional = 0;
    for (size_t i = 0; i < CASES; i++) {
        const kpick_case *each = kpick_suite_case_at(tuned.suite, i);
        all_ns += case_ns[i];
        if (kpick_verdict_of(each->op, each->shape) == KPICK_PROVISIONAL) {
            provisional++;
            provisional_ns += case_ns[i];
        }
    }
    printf("Simulated from the last round's case times on one rank, with no cost for messages.\n"
           "%d cases, %.0f%% of the time, ended provisional, and every rank would race them.\n"
           "%6s %14s %22s %26s\n",
           provisional, 100 * provisional_ns / all_ns, "ranks", "slowest shard",
           "speed-up of the shards", "with the provisional cases");
    workload forced = open_workload();
    require(kpick_force(kpick_suite_case_at(forced.suite, 0)->op, "reference"));
    static const uint32_t rank_counts[] = {8, 32, 128, 1024};
    for (size_t i = 0; i < sizeof rank_counts / sizeof *rank_counts; i++) {
        double slowest_ns = slowest_shard_ns(forced, rank_counts[i]);
        printf("%6u %11.1f ms %21.1fx %25.1fx\n", rank_counts[i], slowest_ns / 1e6,
               all_ns / slowest_ns, all_ns / (slowest_ns + provisional_ns));
    }
    close_workload(forced);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        execlp("sh", "sh", "tests/mpi/launch", "600", "2", argv[0], "--rank", (char *)NULL);
        perror("distributed: sh");
        return 2;
    }
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("Distributed tuning of %d sgemm cases, from cold, measured\n", CASES);
    double speed_ups[ROUNDS];
    for (int round = 1; round <= ROUNDS; round++) {
        workload alone = open_workload(), together = open_workload();
        double alone_s = rank == 0 ? tune_alone(alone) : 0;
        wait_asleep();
        kpick_tune_summary summary = {.struct_size = sizeof summary};
        clock_t start = clock();
        double together_s = tune_together(together, &summary);
        double cpu_s = (double)(clock() - start) / CLOCKS_PER_SEC;
        MPI_Allreduce(MPI_IN_PLACE, &cpu_s, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0)
            printf("  one rank %.2f s, two ranks %.2f s: %.2fx (they got %.1f cores; rank 0 raced "
                   "%d cases)\n",
                   alone_s, together_s, alone_s / together_s, cpu_s / together_s,
                   CASES - (int)summary.settled);
        speed_ups[round - 1] = alone_s / together_s;
        if (rank == 0 && round == ROUNDS)
            print_estimates(alone);
        close_workload(alone);
        close_workload(together);
    }
    MPI_Finalize();
    if (rank != 0)
        return 0;
    figure(spread_of(speed_ups, ROUNDS), "x", no_target(), "speed-up on two ranks");
    return finish_benchmark("distributed");
}
