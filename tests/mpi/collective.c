/* Scenarios for collective ops. */
#include <stdio.h>

#include "mpi/ranks.h"

enum { IMPLS = RANKS + 1, STEADY = RANKS, CALLS = 300 };
static const int64_t shape[] = {3};

/* As a real collective impl does, it waits for every rank; and they must all be in the same one. */
static void meet_and_work(fake_impl *self)
{
    assert_true(is_same_on_all_ranks(self->name[0]));
    rig_work(self->world, self->cost_ns);
}

/* Each rank has a favourite of its own among "a" to "d". "e" is best on no rank and worst on
 * average, but best by the slowest rank's time. */
static double cost_here_ns(int impl)
{
    if (impl == STEADY)
        return 60e3;
    if (impl == this_rank)
        return 10e3;
    return (impl + 1) % RANKS == this_rank ? 120e3 + 60e3 * impl : 15e3;
}

/* Seeds differ too, and so would the order of the trials. */
static rig *open_collective(const char *cache_path, int impl_count)
{
    rig *world = rig_open(
        (rig_options){.seed = (uint64_t)this_rank + 1, .rank = 1, .cache_path = cache_path});
    for (int i = 0; i < impl_count; i++)
        rig_add(world, (char[]){(char)('a' + i), '\0'}, cost_here_ns(i))->behave = meet_and_work;
    assert_ok(kpick_mpi_collective(world->op, MPI_COMM_WORLD));
    return world;
}

static void call_often(rig *world)
{
    long done = 0;
    for (int i = 0; i < CALLS; i++)
        assert_ok(kpick_call(world->op, shape, &done));
    assert_int_equal(done, CALLS);
}

static void close_decided(rig *world, const char *winner, kpick_source source)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(world->op, shape, &decision));
    assert_non_null(decision->winner);
    assert_string_equal(decision->winner, winner);
    assert_int_equal(decision->verdict, KPICK_CLEAR);
    assert_int_equal(decision->source, source);
    kpick_decision_destroy(decision);
    rig_close(world);
}

void the_slowest_rank_decides(void)
{
    rig *world = open_collective(NULL, IMPLS);
    call_often(world);
    close_decided(world, "e", KPICK_SOURCE_RACED);

    world = open_collective(NULL, IMPLS);
    assert_ok(kpick_tune(world->op, shape, NULL));
    close_decided(world, "e", KPICK_SOURCE_RACED);
}

static void warm_every_cache(void)
{
    rig *world = open_collective(own_cache_path, IMPLS);
    call_often(world);
    close_decided(world, "e", KPICK_SOURCE_RACED);
}

void warm_cold_and_corrupt_caches_race_together(void)
{
    warm_every_cache();
    if (this_rank == 1)
        assert_int_equal(remove(own_cache_path), 0);
    if (this_rank == 2) {
        FILE *file = fopen(own_cache_path, "r+");
        assert_non_null(file);
        assert_int_equal(fseek(file, 30, SEEK_SET), 0);
        fputs("\x01\xff}{", file);
        assert_int_equal(fclose(file), 0);
    }
    rig *world = open_collective(own_cache_path, IMPLS);
    call_often(world);
    close_decided(world, "e", KPICK_SOURCE_RACED);
}

void warm_caches_need_no_race(void)
{
    warm_every_cache();
    rig *world = open_collective(own_cache_path, IMPLS);
    call_often(world);
    assert_int_equal(world->impls[STEADY].runs, CALLS);
    close_decided(world, "e", KPICK_SOURCE_CACHED);
}

void an_impl_that_one_rank_cannot_run_never_runs(void)
{
    rig *world = open_collective(NULL, this_rank == 2 ? IMPLS - 1 : IMPLS);
    call_often(world);
    assert_int_equal(world->impls[STEADY].runs, 0);
    close_decided(world, "a", KPICK_SOURCE_RACED);

    world = open_collective(NULL, IMPLS);
    world->impls[STEADY].multiple_of = this_rank == 3 ? 2 : 0;
    call_often(world);
    assert_int_equal(world->impls[STEADY].runs, 0);
    close_decided(world, "a", KPICK_SOURCE_RACED);
}

void a_failure_or_decline_on_one_rank_counts_on_all(void)
{
    const int codes[] = {5, KPICK_DECLINE};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        rig *world = open_collective(NULL, IMPLS);
        world->impls[STEADY].code = this_rank == 1 ? codes[i] : 0;
        int failed_calls = 0;
        for (int call = 0; call < CALLS; call++) {
            kpick_status status = kpick_call(world->op, shape, NULL);
            assert_true(is_same_on_all_ranks(status == KPICK_OK));
            failed_calls += status != KPICK_OK;
        }
        assert_int_equal(failed_calls, 1);
        assert_int_equal(world->impls[STEADY].runs, 1);
        close_decided(world, "a", KPICK_SOURCE_RACED);
    }
}

void a_refusal_on_one_rank_is_a_refusal_on_all(void)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "a", 1e4);
    rig_add(world, "b", 2e4);
    assert_refused(kpick_mpi_collective(world->op, MPI_COMM_NULL), KPICK_ERROR_INVALID,
                   "MPI_COMM_NULL");
    if (this_rank == 1) {
        assert_refused(kpick_mpi_collective(NULL, MPI_COMM_WORLD), KPICK_ERROR_INVALID, "NULL");
    } else {
        assert_refused(kpick_mpi_collective(world->op, MPI_COMM_WORLD), KPICK_ERROR_DISAGREEMENT,
                       "another rank");
        assert_int_equal(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DISAGREEMENT);
    }
    assert_int_equal(world->runs, 0);
    rig_close(world);
}
