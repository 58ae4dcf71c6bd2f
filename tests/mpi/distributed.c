/* Scenarios for distributed tuning. */
#include "dispatch/fake_device.h"
#include "mpi/ranks.h"
#include "space/kernel.h"
#include "support/allocations.h"

enum { CASES = 12 };
static const double slow_ns = 100e3, fast_ns = 10e3;

typedef struct {
    rig *world;
    kpick_suite *suite;
    int64_t case_count;
    int make_args_code;
    kpick_tune_summary summary;
} tuner;

static int make_no_args(const int64_t *shape, void *user, void **args)
{
    (void)shape;
    *args = NULL;
    return ((const tuner *)user)->make_args_code;
}

static void list_cases(tuner *self, rig *world, int64_t count)
{
    *self =
        (tuner){.world = world, .case_count = count, .summary.struct_size = sizeof self->summary};
    kpick_suite_op listed = {
        .struct_size = sizeof listed, .op = world->op, .make_args = make_no_args, .user = self};
    assert_ok(kpick_suite_create(&self->suite));
    assert_ok(kpick_suite_add_op(self->suite, &listed));
    for (int64_t size = 1; size <= count; size++) {
        kpick_case desc = {.struct_size = sizeof desc, .op = world->op, .shape = &size};
        assert_ok(kpick_suite_add_case(self->suite, &desc));
    }
}

static void open_tuner(tuner *self, const char *cache_path, int64_t count)
{
    rig *world = rig_open((rig_options){.rank = 1, .cache_path = cache_path});
    rig_add(world, "slow", slow_ns);
    rig_add(world, "fast", fast_ns);
    list_cases(self, world, count);
}

static void close_tuner(tuner *self)
{
    kpick_suite_destroy(self->suite);
    rig_close(self->world);
}

static kpick_status tune(tuner *self, const kpick_tune_options *options)
{
    return kpick_mpi_tune(self->world->context, self->suite, MPI_COMM_WORLD, options,
                          &self->summary);
}

static void assert_all_won_by(const tuner *self, const char *winner)
{
    for (int64_t size = 1; size <= self->case_count; size++) {
        assert_int_equal(kpick_verdict_of(self->world->op, &size), KPICK_CLEAR);
        assert_string_equal(kpick_winner(self->world->op, &size), winner);
    }
    assert_int_equal(self->summary.raced + self->summary.settled, self->case_count);
    assert_int_equal(self->summary.unfinished, 0);
}

void like_ranks_search_each_case_once(void)
{
    static kernel k;
    tuner self;
    list_cases(&self, kernel_open(&k, (rig_options){.rank = 1}, 60), RANKS);
    assert_ok(tune(&self, NULL));
    assert_int_equal(k.prepares, 60 + RANKS - 1);
    for (int64_t size = 1; size <= RANKS; size++)
        assert_true(kernel_regret(&k, size) < 1.06);
    close_tuner(&self);
}

void like_ranks_race_each_case_once(void)
{
    /* The second has fewer cases than ranks. */
    const int64_t counts[] = {CASES, 2};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        tuner self;
        open_tuner(&self, NULL, counts[i]);
        assert_ok(tune(&self, NULL));
        assert_all_won_by(&self, "fast");
        assert_in_range(self.summary.raced, 0, (counts[i] + RANKS - 1) / RANKS);
        assert_int_equal(sum_over_ranks((long)self.summary.raced), counts[i]);
        assert_int_equal(self.summary.trials > 0, self.world->runs > 0);
        close_tuner(&self);
    }
}

void unlike_ranks_tune_their_own(void)
{
    /* Rank 1 has another model of device, on which the other impl wins. */
    bool is_odd_one = this_rank == 1;
    fake_device device;
    rig *world = fake_device_open(&device, (rig_options){.rank = 1}, 1);
    device.base.info.identity = is_odd_one ? "old model" : "new model";
    fake_device_add(world, "a", is_odd_one ? slow_ns : fast_ns, 0);
    fake_device_add(world, "b", is_odd_one ? fast_ns : slow_ns, 0);
    tuner self;
    list_cases(&self, world, CASES);
    assert_ok(tune(&self, NULL));
    assert_all_won_by(&self, is_odd_one ? "b" : "a");
    assert_int_equal(self.summary.raced, is_odd_one ? CASES : CASES / (RANKS - 1));
    kpick_suite_destroy(self.suite);
    fake_device_close(&device);

    /* Two pairs, with different cases. */
    open_tuner(&self, NULL, this_rank % 2 ? CASES : CASES / 2);
    assert_ok(tune(&self, NULL));
    assert_all_won_by(&self, "fast");
    assert_int_equal(self.summary.raced, self.case_count / 2);
    close_tuner(&self);
}

void a_rank_stores_only_its_own_decisions(void)
{
    tuner self;
    open_tuner(&self, own_cache_path, CASES);
    assert_ok(tune(&self, NULL));
    close_tuner(&self);

    open_tuner(&self, own_cache_path, CASES);
    assert_ok(tune(&self, NULL));
    assert_all_won_by(&self, "fast");
    assert_int_equal(self.world->runs, 0);
    close_tuner(&self);

    open_tuner(&self, own_cache_path, CASES);
    assert_ok(kpick_suite_tune(self.suite, NULL, &self.summary));
    assert_int_equal(self.summary.settled, CASES / RANKS);
    close_tuner(&self);
}

void others_take_over_from_a_rank_that_stops(void)
{
    tuner self;
    open_tuner(&self, NULL, CASES);
    if (this_rank == 0) {
        kpick_suite_cancel(self.suite);
        assert_refused(tune(&self, NULL), KPICK_ERROR_CANCELLED, "cancelled");
        assert_int_equal(self.summary.unfinished, CASES);
        assert_int_equal(self.world->runs, 0);
    } else if (this_rank == 2) {
        self.make_args_code = 7;
        assert_refused(tune(&self, NULL), KPICK_ERROR_INVALID, "code 7");
        assert_int_equal(self.summary.failed, CASES / 2);
        assert_int_equal(self.summary.settled, CASES / 2);
    } else {
        assert_ok(tune(&self, NULL));
        assert_all_won_by(&self, "fast");
        assert_int_equal(self.summary.settled, CASES / RANKS);
    }
    close_tuner(&self);
}

void one_budget_covers_the_whole_call(void)
{
    /* Rank 3 spends it all on one trial; the others' shards fit with room to spare. */
    const kpick_tune_options options = {.struct_size = sizeof options, .budget_ns = 1000000000};
    tuner self;
    open_tuner(&self, NULL, CASES);
    self.world->read_ns = 20;
    if (this_rank == 3)
        self.world->impls[0].cost_ns = self.world->impls[1].cost_ns = 2e9;
    assert_ok(tune(&self, &options));
    assert_int_equal(self.summary.unfinished, CASES / RANKS);
    assert_int_equal(self.summary.settled + self.summary.raced, CASES - CASES / RANKS);
    if (this_rank == 3)
        assert_int_equal(self.world->runs, 1);
    close_tuner(&self);
}

void bad_arguments_leave_no_rank_waiting(void)
{
    tuner self;
    open_tuner(&self, NULL, CASES);
    rig *stranger = rig_open((rig_options){0});
    kpick_context *context = self.world->context;
    const kpick_tune_options unsized = {0}, sharded = {sizeof sharded, .shard_count = 2};
    kpick_tune_summary unsized_summary = {0};
    const struct {
        kpick_context *context;
        kpick_suite *suite;
        const kpick_tune_options *options;
        kpick_tune_summary *summary;
        const char *cause;
    } mistakes[] = {
        {NULL, self.suite, NULL, NULL, "context is NULL"},
        {context, NULL, NULL, NULL, "suite is NULL"},
        {stranger->context, self.suite, NULL, NULL, "another context"},
        {context, self.suite, &unsized, NULL, "kpick_tune_options.struct_size"},
        {context, self.suite, &sharded, NULL, "picks the shards"},
        {context, self.suite, NULL, &unsized_summary, "kpick_tune_summary.struct_size"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        if (this_rank == 0) {
            assert_refused(kpick_mpi_tune(mistakes[i].context, mistakes[i].suite, MPI_COMM_WORLD,
                                          mistakes[i].options, mistakes[i].summary),
                           KPICK_ERROR_INVALID, mistakes[i].cause);
        } else {
            assert_ok(tune(&self, NULL));
            assert_all_won_by(&self, "fast");
        }
    }
    rig_close(stranger);
    close_tuner(&self);
}

/* Rank 2 has a parent and a child in the exchange. Its memory runs out at each point in turn. */
void a_lack_of_memory_leaves_no_rank_waiting(void)
{
    const int starved_rank = 2;
    long refusals = 0, ran_out = 1;
    for (long index = 0; ran_out; index += 1 + index / 16) {
        tuner self;
        open_tuner(&self, NULL, RANKS);
        allocations_fail_at(this_rank == starved_rank ? index : -1, true);
        kpick_status status = tune(&self, NULL);
        ran_out = sum_over_ranks(this_rank == starved_rank && allocations_count() > index);
        allocations_fail_at(-1, false);
        if (this_rank == starved_rank && ran_out && status != KPICK_OK) {
            assert_int_equal(status, KPICK_ERROR_NO_MEMORY);
            refusals++;
        } else {
            assert_ok(status);
            assert_all_won_by(&self, "fast");
        }
        close_tuner(&self);
    }
    assert_true(sum_over_ranks(refusals) > 0);
}
