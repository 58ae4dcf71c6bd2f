/* A decision's validity, warnings and export, through the public API. */
#include <jansson.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <kpick/evidence.h>

#include "support/allocations.h"
#include "support/rig.h"

static kpick_decision *latest;

static const kpick_validity *look_at(kpick_op *op)
{
    kpick_decision_destroy(latest);
    assert_ok(kpick_decision_get(op, NULL, &latest));
    return kpick_decision_validity(latest);
}

/* Of the latest decision; "" if it has none of that kind. */
static const char *warning_of(const char *kind)
{
    const kpick_warning *each;
    for (size_t i = 0; (each = kpick_decision_warning(latest, i)); i++)
        if (strcmp(each->kind, kind) == 0)
            return each->text;
    return "";
}

static rig *pair(rig_options options, void (*behave)(fake_impl *self))
{
    rig *world = rig_open(options);
    rig_add(world, "slow", 1e6);
    rig_add(world, "fast", 1e5)->behave = behave;
    return world;
}

TEST(a_quiet_race_on_a_fake_clock_knows_nothing_of_the_machine)
{
    rig *world = pair((rig_options){0}, NULL);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    long reads = world->clock_reads;
    const kpick_validity *found = look_at(world->op);
    assert_int_equal(world->clock_reads, reads);
    assert_true(found->disturbed_share == 0 && found->first_call_ns == 1e5);
    assert_true(found->reference_drift == KPICK_UNKNOWN && found->load == KPICK_UNKNOWN);
    assert_true(found->throttled_ns == KPICK_UNKNOWN && found->flops_per_s == KPICK_UNKNOWN);
    assert_true(!found->governor && !found->gpu_throttle && !found->flushed && !found->verified);
    assert_string_equal(kpick_decision_warning(latest, 0)->kind, "unverified");
    assert_null(kpick_decision_warning(latest, 1));
    rig_close(world);

    world = pair((rig_options){.no_evidence = true}, NULL);
    rig_decide(world);
    assert_true(look_at(world->op)->disturbed_share == KPICK_UNKNOWN);
    rig_close(world);
}

static void start_slowly_and_stall(fake_impl *self)
{
    rig_work(self->world, self->runs == 0 ? 5e7 : self->cost_ns);
    rig_stall(self->world, 1e6);
}

static void slow_down(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (self->runs < 15 ? 1 : 1.3));
}

TEST(stalls_a_slow_first_call_and_drift_are_told_apart)
{
    for (int is_live = 0; is_live < 2; is_live++) {
        rig *world = pair((rig_options){0}, start_slowly_and_stall);
        rig_set_policy(world, (kpick_policy){.warmup_trials = 1, .active_trials = 30});
        if (is_live)
            rig_decide(world);
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_true(look_at(world->op)->disturbed_share == 0.5);
        assert_contains(warning_of("disturbed"), "in 50% of the samples");
        assert_contains(warning_of("first_call"), "took 50.0 ms, and later ones 100 us");
        assert_true(kpick_decision_impl(latest, 0)->first_call_ns == 5e7);
        assert_true(kpick_decision_impl(latest, 1)->first_call_ns == 1e6);
        assert_string_equal(warning_of("drift"), "");

        world->impls[1] = (fake_impl){world, "fast", 1e5, .behave = slow_down};
        assert_ok(kpick_rerace(world->op, NULL));
        rig_decide(world);
        look_at(world->op);
        assert_contains(warning_of("drift"), "moved by 30%");
        assert_string_equal(warning_of("disturbed"), "");
        rig_close(world);
    }
}

static int nap(void *args, const kpick_launch *launch)
{
    (void)args, (void)launch;
    usleep(1500);
    return 0;
}

TEST(on_the_system_clock_only_startup_mode_reads_the_machine)
{
    kpick_context *context;
    kpick_op *op;
    assert_ok(kpick_context_create(
        &(kpick_context_options){sizeof(kpick_context_options), .cache_path = ""}, &context));
    assert_ok(kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "op"}, &op));
    for (const char *const *name = (const char *const[]){"a", "b", NULL}; *name; name++)
        assert_ok(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), *name, .run = nap}));
    assert_ok(kpick_op_set_policy(op, &(kpick_policy){sizeof(kpick_policy), .active_trials = 3}));
    assert_ok(kpick_tune(op, NULL, NULL));
    assert_true(look_at(op)->cpus >= 1 && look_at(op)->reference_drift >= 0);
    assert_ok(kpick_rerace(op, NULL));
    while (kpick_verdict_of(op, NULL) == KPICK_UNDECIDED)
        assert_ok(kpick_call(op, NULL, NULL));
    assert_true(look_at(op)->cpus == KPICK_UNKNOWN && look_at(op)->reference_drift < 0);
    kpick_context_destroy(context);
}

TEST(flushing_on_the_cpu_reopens_the_decision_and_batches_nothing)
{
    rig *world = rig_open((rig_options){0});
    world->read_ns = 25;
    rig_add(world, "slow", 400);
    rig_add(world, "fast", 100);
    for (uint32_t flushes = 0; flushes < 2; flushes++) {
        rig_set_policy(world, (kpick_policy){.active_trials = 2,
                                             .flags = flushes * KPICK_POLICY_FLUSH_CACHES});
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_int_equal(look_at(world->op)->flushed, flushes);
        assert_int_equal(latest->races, 1 + flushes);
        assert_int_equal(kpick_decision_sample(latest, 0)->runs == 1, flushes);
    }
    char *text;
    size_t size;
    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_FLUSH_CACHES});
    assert_ok(kpick_rerace(world->op, NULL));
    world->impls[0].cost_ns = 4e5;
    world->impls[1].cost_ns = 1e5;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_ok(kpick_cache_export(world->context, &text, &size));
    assert_contains(text, "wall, caches flushed");
    free(text);
    rig_close(world);
}

static kpick_suite *suite_of(rig *world, const kpick_case *cases, size_t count)
{
    kpick_suite *suite;
    assert_ok(kpick_suite_create(&suite));
    for (size_t i = 0; i < count; i++) {
        kpick_case desc = cases[i];
        desc.struct_size = sizeof desc;
        desc.op = desc.op ? desc.op : world->op;
        kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), .op = desc.op});
        assert_ok(kpick_suite_add_case(suite, &desc));
    }
    assert_ok(kpick_suite_tune(suite, NULL, NULL));
    return suite;
}

TEST(a_throughput_beyond_the_device_is_flagged)
{
    static const kpick_case cases[] = {
        {.flops = 1e7, .bytes = 2e6}, {.flops = 1e15}, {.bytes = 1e13}};
    static const char *const expected[] = {NULL, "10 EFLOP/s is more than",
                                           "100 PB/s is more than"};
    rig *world = pair((rig_options){0}, NULL);
    kpick_suite *suite = suite_of(world, cases, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kpick_decision_destroy(latest);
        assert_ok(kpick_suite_decision_get(suite, i, &latest));
        if (expected[i]) {
            assert_contains(warning_of("throughput"), expected[i]);
            continue;
        }
        assert_string_equal(warning_of("throughput"), "");
        assert_float_equal(kpick_decision_validity(latest)->flops_per_s / 1e9, 100, 1e-3);
        assert_float_equal(kpick_decision_validity(latest)->bytes_per_s / 1e9, 20, 1e-3);
    }
    kpick_decision *none;
    assert_refused(kpick_suite_decision_get(suite, 3, &none), KPICK_ERROR_NOT_FOUND, "no case 3");
    kpick_suite_destroy(suite);
    rig_close(world);
}

TEST(shares_follow_calls_and_give_amdahls_gains)
{
    rig *world = pair((rig_options){0}, NULL), *other = rig_open((rig_options){0});
    assert_ok(kpick_op_create(
        other->context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "other"}, &other->op));
    rig_add(other, "a", 3e4);
    rig_add(other, "b", 9e4);
    kpick_suite *suite =
        suite_of(world, (kpick_case[]){{.calls = 1}, {.op = other->op, .calls = 10}}, 2);
    char *text;
    size_t size;
    assert_ok(kpick_suite_evidence_export(suite, &text, &size));
    json_t *file = json_loadb(text, size, 0, NULL);
    const char *op = NULL;
    double share = 0, doubled = 0, limit = 0;
    assert_int_equal(json_unpack(file, "{s:[{s:s, s:F, s:F, s:F}, {}!]}", "shares", "op", &op,
                                 "share", &share, "gain_if_twice_as_fast", &doubled, "gain_limit",
                                 &limit),
                     0);
    assert_string_equal(op, "other");
    assert_true(share == 0.75 && doubled == 1.6 && limit == 4);
    json_decref(file);
    free(text);
    assert_refused(kpick_suite_evidence_save(suite, "/dev/full"), KPICK_ERROR_INVALID, "No space");
    assert_refused(kpick_evidence_save(world->context, "/dev/null/x"), KPICK_ERROR_INVALID,
                   "cannot write /dev/null/x");
    assert_refused(kpick_evidence_export(NULL, &text, &size), KPICK_ERROR_INVALID, "context");
    kpick_suite_destroy(suite);
    rig_close(other);
    rig_close(world);
}

TEST(a_limit_on_file_size_is_an_error_and_raises_no_signal)
{
    rig *world = pair((rig_options){0}, NULL);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    char path[] = "/tmp/kpick-evidence-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    kpick_status status = kpick_evidence_save(world->context, path);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    unlink(path);
    assert_refused(status, KPICK_ERROR_INVALID, "too large");
    rig_close(world);
}

TEST(an_export_is_whole_or_says_that_memory_is_lacking)
{
    rig *world = pair((rig_options){0}, NULL);
    kpick_suite *suite = suite_of(world, &(kpick_case){.flops = 1e6}, 1);
    json_set_alloc_funcs(malloc, free);
    long index = 0;
    for (bool all_tried = false; !all_tried; index++) {
        char *text;
        size_t size;
        allocations_fail_at(index, false);
        kpick_status status = kpick_suite_evidence_export(suite, &text, &size);
        all_tried = allocations_count() <= index;
        allocations_fail_at(-1, false);
        if (status == KPICK_OK)
            assert_contains(text, "\"gain_limit\":null}]}\n");
        else
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
        assert_int_equal(text != NULL, status == KPICK_OK);
        free(text);
    }
    assert_true(index > 100);
    kpick_suite_destroy(suite);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_race_on_a_fake_clock_knows_nothing_of_the_machine),
        cmocka_unit_test(stalls_a_slow_first_call_and_drift_are_told_apart),
        cmocka_unit_test(on_the_system_clock_only_startup_mode_reads_the_machine),
        cmocka_unit_test(flushing_on_the_cpu_reopens_the_decision_and_batches_nothing),
        cmocka_unit_test(a_throughput_beyond_the_device_is_flagged),
        cmocka_unit_test(shares_follow_calls_and_give_amdahls_gains),
        cmocka_unit_test(a_limit_on_file_size_is_an_error_and_raises_no_signal),
        cmocka_unit_test(an_export_is_whole_or_says_that_memory_is_lacking),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    kpick_decision_destroy(latest);
    return failures;
}
