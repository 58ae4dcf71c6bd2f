/* Correct before fast. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "filler.h"

static filler reference, good, suspect;
static grid out;

static rig *three(rig_options options, filler third)
{
    rig *world = rig_open(options);
    reference = (filler){.cost_ns = 9000};
    good = (filler){.cost_ns = 3000};
    suspect = third;
    suspect.cost_ns = 1000;
    assert_ok(filler_try_add(world, "suspect", &suspect));
    assert_ok(filler_try_add(world, "good", &good));
    assert_ok(filler_try_add(world, "reference", &reference));
    assert_ok(filler_try_check(world));
    return world;
}

TEST(a_wrong_impl_never_wins_and_the_evidence_shows_its_first_mismatch)
{
    const struct {
        filler fault;
        const char *mismatch;
    } cases[] = {
        {{.error = 0.5F}, "output cells, row 1, column 2 is 102.5, not 102 within 0.01"},
        {{.error = NAN}, "row 1, column 2 is nan"},
        {{.error = INFINITY}, "row 1, column 2 is inf"},
        {{.stops_early = true}, "nan (never written), not 200"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = three((rig_options){0}, cases[i].fault);
        out.cells[0][COLUMNS] = 77;
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_decided(world, "good", KPICK_CLEAR);
        assert_true(rig_decision(world).verified);
        assert_int_equal(rig_evidence(world, "suspect").state, KPICK_STATE_REJECTED);
        assert_contains(reason_for(world, "suspect"), cases[i].mismatch);
        assert_contains(world->log, "\"suspect\" is rejected");
        assert_int_equal(suspect.runs, 1);
        assert_float_equal(out.cells[0][COLUMNS], 77, 0);
        rig_close(world);
    }
}

TEST(tolerances_are_absolute_and_relative_for_a_dtype_and_an_arch)
{
    const struct {
        kpick_dtype dtype;
        kpick_arch arch;
        double absolute, relative;
        bool passes;
    } cases[] = {
        {KPICK_F32, KPICK_ARCH_DEFAULT, 0.5, 0, true},
        {KPICK_F32, KPICK_ARCH_DEFAULT, 0.49, 0, false},
        {KPICK_F32, KPICK_ARCH_CPU, 0, 0.005, true},
        {KPICK_F32, KPICK_ARCH_CPU, 0, 0.004, false},
        {KPICK_F32, KPICK_ARCH_CUDA, 1, 1, false},
        {KPICK_F16, KPICK_ARCH_DEFAULT, 1, 1, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = three((rig_options){0}, (filler){.error = 0.5F});
        assert_ok(kpick_op_set_tolerance(world->op, cases[i].dtype, cases[i].arch,
                                         cases[i].absolute, cases[i].relative));
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_winner(world, cases[i].passes ? "suspect" : "good");
        rig_close(world);
    }
}

TEST(only_the_reference_and_impls_that_passed_serve_calls)
{
    rig *world = three((rig_options){0}, (filler){.error = 1});
    for (int i = 0; i < 100; i++)
        assert_ok(kpick_call(world->op, NULL, &out));
    assert_decided(world, "good", KPICK_CLEAR);
    assert_int_equal(rig_evidence(world, "suspect").state, KPICK_STATE_REJECTED);
    assert_int_equal(suspect.runs, 1);

    filler late = {.cost_ns = 1};
    assert_ok(filler_try_add(world, "late", &late));
    for (int i = 0; i < 10000; i++)
        assert_ok(kpick_call(world->op, NULL, &out));
    assert_decided(world, "late", KPICK_CLEAR);
    assert_int_equal(suspect.runs, 1);
    rig_close(world);
}

TEST(a_slow_reference_runs_once)
{
    for (int evidence = 0; evidence < 2; evidence++) {
        rig *world = three((rig_options){.no_evidence = !evidence}, (filler){0});
        reference.cost_ns = evidence ? 3e6 : 2e8;
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_decided(world, "suspect", KPICK_CLEAR);
        assert_int_equal(reference.runs, 1);
        assert_int_equal(rig_evidence(world, "reference").state, KPICK_STATE_SLOWER);
        assert_float_equal(rig_evidence(world, "reference").estimate_ns, reference.cost_ns, 0);
        rig_close(world);
    }
}

TEST(a_very_long_run_of_it_needs_only_to_be_twice_as_slow)
{
    static const struct {
        double reference_ns, rival_ns;
        bool runs_once;
    } cases[] = {{3e7, 1e7, true}, {3e6, 1e6, false}, {3e7, 2e7, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = three((rig_options){0}, (filler){0});
        reference.cost_ns = cases[i].reference_ns;
        suspect.cost_ns = good.cost_ns = cases[i].rival_ns;
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_int_equal(reference.runs == 1, cases[i].runs_once);
        rig_close(world);
    }
}

static void stall_first_run(long runs)
{
    if (runs == 0)
        rig_stall(reference.world, 5e7);
}

TEST(a_stall_in_that_run_does_not_put_a_fast_reference_out)
{
    for (int evidence = 0; evidence < 2; evidence++) {
        rig *world = three((rig_options){.no_evidence = !evidence}, (filler){0});
        reference.cost_ns = 100;
        reference.misbehave = stall_first_run;
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_decided(world, "reference", KPICK_CLEAR);
        rig_close(world);
    }
}

TEST(the_cache_keeps_rejections_and_is_no_way_round_the_check)
{
    for (int all_wrong = 0; all_wrong < 2; all_wrong++) {
        char path[] = "/tmp/kpick-test-XXXXXX";
        close(mkstemp(path));
        rig *world = rig_open((rig_options){.cache_path = path});
        rig_add(world, "suspect", 1000);
        rig_add(world, "good", 3000);
        rig_add(world, "reference", 9000);
        rig_decide(world);
        rig_close(world);

        for (int warm = 0; warm < 2; warm++) {
            world = three((rig_options){.cache_path = path}, (filler){.error = 1});
            good.error = (float)all_wrong;
            assert_ok(kpick_tune(world->op, NULL, &out));
            assert_decided(world, all_wrong ? "reference" : "good", KPICK_CLEAR);
            assert_int_equal(reference.runs + good.runs + suspect.runs == 0, warm);
            assert_contains(reason_for(world, "suspect"), "row 1, column 2 is 103");
            rig_close(world);
        }

        world = three((rig_options){.cache_path = path}, (filler){.error = 1});
        assert_ok(kpick_op_set_tolerance(world->op, KPICK_F32, KPICK_ARCH_DEFAULT, 2, 0));
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_winner(world, "suspect");
        rig_close(world);
        unlink(path);
    }
}

static void clobber_input(long runs)
{
    (void)runs;
    reference.error = good.error = 50;
}

TEST(an_impl_that_changes_the_inputs_gets_no_sound_one_rejected)
{
    rig *world = three((rig_options){0}, (filler){.misbehave = clobber_input, .error = 1});
    assert_refused(kpick_tune(world->op, NULL, &out), KPICK_ERROR_INVALID, "changes the inputs");
    assert_int_equal(rig_evidence(world, "good").state, KPICK_STATE_UNCHECKED);
    assert_null(kpick_winner(world->op, NULL));
    rig_close(world);
}

TEST(a_reference_that_leaves_nan_blames_no_impl)
{
    rig *world = three((rig_options){0}, (filler){0});
    reference.stops_early = true;
    assert_refused(kpick_tune(world->op, NULL, &out), KPICK_ERROR_INVALID,
                   "the reference left NaN in output cells, row 2");
    assert_int_equal(rig_evidence(world, "good").state, KPICK_STATE_UNCHECKED);
    rig_close(world);
}

/* The rest use an op that adds `user` to, or stores it in, one element. */

static struct {
    kpick_output output;
    uint64_t element;
    int copies;
    rig *world;
} one;

static int store_bits(void *args, const kpick_launch *launch)
{
    (void)args;
    rig_work(one.world, 1000);
    if (launch->user)
        one.element = (one.output.is_input ? one.element : 0) + *(const uint64_t *)launch->user;
    return 0;
}

static bool describe_one(size_t index, void *args, const int64_t *shape, kpick_output *output,
                         void *user)
{
    (void)args;
    (void)shape;
    (void)user;
    *output = one.output;
    return index == 0;
}

static bool passes(kpick_output output, kpick_check check, uint64_t expected,
                   const uint64_t *actual)
{
    one.output = output;
    one.output.columns = 1;
    one.output.data = output.data ? output.data : &one.element;
    rig *world = rig_open((rig_options){0});
    rig_set_policy(world, (kpick_policy){.active_trials = 1});
    kpick_impl_desc desc = {sizeof desc, "reference", .run = store_bits, .user = &expected};
    assert_ok(kpick_op_add(world->op, &desc));
    desc.name = "other";
    desc.user = (void *)actual;
    assert_ok(kpick_op_add(world->op, &desc));
    check.struct_size = sizeof check;
    check.reference = "reference";
    check.output = describe_one;
    assert_ok(kpick_op_set_check(world->op, &check));
    assert_ok(kpick_op_set_tolerance(world->op, KPICK_I32, KPICK_ARCH_DEFAULT, 1, 0));
    assert_ok(kpick_op_set_tolerance(world->op, KPICK_U32, KPICK_ARCH_DEFAULT, 1, 0));
    one.world = world;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    bool passed = rig_evidence(world, "other").state != KPICK_STATE_REJECTED;
    rig_close(world);
    return passed;
}

TEST(each_dtype_is_read_as_itself_and_poisoned)
{
    const struct {
        kpick_dtype dtype;
        uint64_t expected, near, far;
    } cases[] = {
        {KPICK_F64, 0x3FF0000000000000, 0x3FF0000000000100, 0x3FF0000100000000},
        {KPICK_F16, 0x3C00, 0x3C02, 0x3C10},
        {KPICK_F16, 0x0001, 0x8001, 0x7C00},
        {KPICK_BF16, 0x3F80, 0x3F82, 0x3F90},
        {KPICK_I8, 0xFF, 0xFF, 0xFE},
        {KPICK_U8, 0xFF, 0xFF, 0x7F},
        {KPICK_I16, 0xFFFF, 0xFFFF, 0xFF},
        {KPICK_I32, 0, 1, 2},
        {KPICK_I64, INT64_MAX, INT64_MAX, INT64_MAX - 1},
        {KPICK_U16, 0xFFFF, 0xFFFF, 0xFF},
        {KPICK_U32, INT32_MAX, 0x80000000, 0x80000001},
        {KPICK_U64, UINT64_MAX, UINT64_MAX, UINT64_MAX - 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kpick_output output = {.dtype = cases[i].dtype};
        assert_true(passes(output, (kpick_check){0}, cases[i].expected, &cases[i].near));
        assert_false(passes(output, (kpick_check){0}, cases[i].expected, &cases[i].far));
        assert_false(passes(output, (kpick_check){0}, cases[i].expected, NULL));
    }
}

TEST(an_output_that_is_an_input_too_is_restored_for_each_impl)
{
    kpick_output output = {.dtype = KPICK_I64, .is_input = true};
    assert_true(passes(output, (kpick_check){0}, 5, &(uint64_t){5}));
    assert_false(passes(output, (kpick_check){0}, 5, NULL));
}

static bool same_parity(size_t index, const kpick_output *output, const void *expected,
                        const void *actual, char *why, void *user)
{
    (void)index;
    (void)output;
    (void)user;
    snprintf(why, KPICK_MAX_NAME + 1, "another parity");
    return *(const int64_t *)expected % 2 == *(const int64_t *)actual % 2;
}

static int copy_element(void *to, const void *from, size_t bytes, bool to_output, void *user)
{
    assert_ptr_equal(to_output ? to : from, user);
    memcpy(to_output ? &one.element : to, to_output ? from : &one.element, bytes);
    one.copies++;
    return 0;
}

TEST(an_op_may_bring_its_own_comparison_and_copying)
{
    static const char elsewhere[8];
    kpick_output output = {.data = (void *)elsewhere, .dtype = KPICK_I64};
    kpick_check check = {.compare = same_parity, .copy = copy_element, .user = output.data};
    assert_true(passes(output, check, 5, &(uint64_t){7}));
    assert_false(passes(output, check, 5, &(uint64_t){6}));
    assert_int_equal(one.copies, 8);
}

TEST(bad_checks_are_refused)
{
    rig *world = rig_open((rig_options){.rank = 1});
    assert_refused(filler_try_check(world), KPICK_ERROR_NOT_FOUND, "\"reference\"");
    assert_refused(kpick_op_set_tolerance(world->op, KPICK_F32, 0, 1, 1), KPICK_ERROR_INVALID,
                   "kpick_op_set_check");
    rig_add(world, "reference", 1)->has_limit = true;
    rig_add(world, "other", 1);
    assert_ok(filler_try_check(world));
    assert_refused(kpick_op_set_tolerance(world->op, KPICK_F32, 0, NAN, 1), KPICK_ERROR_INVALID,
                   "finite");
    assert_refused(kpick_op_set_tolerance(world->op, 99, 0, 1, 1), KPICK_ERROR_INVALID, "dtype");
    assert_refused(kpick_tune(world->op, (int64_t[]){0}, NULL), KPICK_ERROR_INVALID,
                   "output cells needs");
    const char *cause = "the reference \"reference\" does not support this shape";
    assert_refused(kpick_tune(world->op, (int64_t[]){1}, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_refused(kpick_call(world->op, (int64_t[]){1}, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_refused(filler_try_check(world), KPICK_ERROR_INVALID, "too late");
    assert_int_equal(world->runs, 0);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_impl_never_wins_and_the_evidence_shows_its_first_mismatch),
        cmocka_unit_test(tolerances_are_absolute_and_relative_for_a_dtype_and_an_arch),
        cmocka_unit_test(only_the_reference_and_impls_that_passed_serve_calls),
        cmocka_unit_test(a_slow_reference_runs_once),
        cmocka_unit_test(a_very_long_run_of_it_needs_only_to_be_twice_as_slow),
        cmocka_unit_test(a_stall_in_that_run_does_not_put_a_fast_reference_out),
        cmocka_unit_test(the_cache_keeps_rejections_and_is_no_way_round_the_check),
        cmocka_unit_test(an_impl_that_changes_the_inputs_gets_no_sound_one_rejected),
        cmocka_unit_test(a_reference_that_leaves_nan_blames_no_impl),
        cmocka_unit_test(each_dtype_is_read_as_itself_and_poisoned),
        cmocka_unit_test(an_output_that_is_an_input_too_is_restored_for_each_impl),
        cmocka_unit_test(an_op_may_bring_its_own_comparison_and_copying),
        cmocka_unit_test(bad_checks_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
