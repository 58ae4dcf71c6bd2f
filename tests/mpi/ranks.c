/* Usage: ranks SCENARIO FOLDER. One rank of a scenario. */
#include "mpi/ranks.h"

#include <stdio.h>
#include <unistd.h>

#include "mpi/leaks.h"

int this_rank;
char own_cache_path[32];

long sum_over_ranks(long value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

bool is_same_on_all_ranks(long value)
{
    long extremes[] = {value, -value};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    return extremes[0] == -extremes[1];
}

static void run_named(const char *wanted)
{
#define AS_ENTRY(scenario) {#scenario, scenario},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {FOR_EACH_SCENARIO(AS_ENTRY)};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (strcmp(scenarios[i].name, wanted) == 0) {
            scenarios[i].run();
            return;
        }
    }
    fail_msg("there is no scenario %s", wanted);
}

static void assert_mpi_is_not_running(rig *world)
{
    assert_refused(kpick_mpi_collective(world->op, MPI_COMM_WORLD), KPICK_ERROR_INVALID,
                   "MPI is not running");
    assert_refused(kpick_mpi_tune(world->context, NULL, MPI_COMM_WORLD, NULL, NULL),
                   KPICK_ERROR_INVALID, "MPI is not running");
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 3);
    rig *outliving_mpi = rig_open((rig_options){0});
    rig_add(outliving_mpi, "a", 1e4);
    rig_add(outliving_mpi, "b", 2e4);
    assert_mpi_is_not_running(outliving_mpi);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &this_rank);
    assert_int_equal(sum_over_ranks(1), RANKS);
    assert_int_equal(chdir(argv[2]), 0);
    snprintf(own_cache_path, sizeof own_cache_path, "cache-%d.jsonl", this_rank);
    assert_ok(kpick_mpi_collective(outliving_mpi->op, MPI_COMM_WORLD));
    run_named(argv[1]);
    check_for_leaks_now();
    MPI_Finalize();

    assert_mpi_is_not_running(outliving_mpi);
    assert_int_equal(kpick_call(outliving_mpi->op, NULL, NULL), KPICK_ERROR_DISAGREEMENT);
    rig_close(outliving_mpi);
    return 0;
}
