/* Checking in live calls, whose callers must always get the right result. */
#include <math.h>

#include "support/rig.h"

enum { LONGEST = 600 };

typedef struct {
    const float *x;
    float *y;
} arrays;

typedef struct {
    rig *world;
    double element_ns;
    int64_t wrong_at; /* a length at which it leaves out the last element */
    long runs;
} doubler;

static doubler reference, quick, quickest;
static float input[LONGEST], output[LONGEST];

static int twice(void *args, const kpick_launch *launch)
{
    doubler *self = launch->user;
    const arrays *both = args;
    int64_t length = launch->shape[0];
    for (int64_t i = 0; i < length - (length == self->wrong_at); i++)
        both->y[i] = 2 * both->x[i];
    self->runs++;
    rig_work(self->world, self->element_ns * (double)length);
    return 0;
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)user;
    *out = (kpick_output){((arrays *)args)->y, .columns = (size_t)shape[0]};
    return index == 0;
}

static rig *three(int64_t wrong_at, bool has_buckets)
{
    rig *world = rig_open((rig_options){.rank = 1});
    reference = (doubler){world, .element_ns = 3000};
    quick = (doubler){world, .element_ns = 200};
    quickest = (doubler){world, 100, .wrong_at = wrong_at};
    static const char *const names[] = {"reference", "quick", "quickest"};
    doubler *all[] = {&reference, &quick, &quickest};
    for (size_t i = 0; i < 3; i++)
        assert_ok(kpick_op_add(world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), names[i],
                                                             .run = twice, .user = all[i]}));
    assert_ok(kpick_op_set_check(
        world->op, &(kpick_check){sizeof(kpick_check), "reference", .output = describe}));
    if (has_buckets)
        assert_ok(kpick_op_set_buckets(
            world->op, &(kpick_buckets){sizeof(kpick_buckets),
                                        .steps = (int64_t[]){KPICK_BUCKET_POWER_OF_TWO}}));
    for (size_t i = 0; i < LONGEST; i++)
        input[i] = i == 1 ? NAN : i == 2 ? -INFINITY : (float)i;
    return world;
}

static void call_rightly(rig *world, int64_t length, int calls, bool in_place)
{
    for (int call = 0; call < calls; call++) {
        memcpy(output, input, sizeof output);
        assert_ok(kpick_call(world->op, &length, &(arrays){in_place ? output : input, output}));
        assert_true(isnan(output[1]) && output[2] == -INFINITY);
        for (int64_t i = 3; i < length; i++)
            assert_true(output[i] == 2 * input[i]);
    }
}

TEST(an_untuned_shape_is_checked_and_raced_even_in_place_and_with_nan)
{
    for (int in_place = 0; in_place < 2; in_place++) {
        for (int is_wrong = 0; is_wrong < 2; is_wrong++) {
            rig *world = three(is_wrong ? 100 : 0, false);
            call_rightly(world, 100, 100, in_place);
            assert_string_equal(kpick_winner(world->op, (int64_t[]){100}),
                                is_wrong ? "quick" : "quickest");
            assert_int_equal(kpick_verdict_of(world->op, (int64_t[]){100}), KPICK_CLEAR);
            rig_close(world);
        }
    }
}

TEST(each_new_shape_costs_about_one_run_of_the_reference)
{
    rig *world = three(333, false);
    assert_ok(kpick_tune(world->op, (int64_t[]){300}, &(arrays){input, output}));
    reference.runs = quick.runs = 0;
    for (int64_t length = 301; length <= 500; length++)
        call_rightly(world, length, 12, false);
    assert_in_range(reference.runs, 200, 230);
    assert_in_range(quick.runs, 8, 40);
    rig_close(world);
}

TEST(one_checked_shape_does_not_vouch_for_its_bucket)
{
    rig *world = three(333, true);
    assert_ok(kpick_tune(world->op, (int64_t[]){500}, &(arrays){input, output}));
    assert_string_equal(kpick_winner(world->op, (int64_t[]){333}), "quickest");
    kpick_plan *serve_only;
    assert_ok(kpick_plan_get_serve_only(world->op, (int64_t[]){333}, &serve_only));
    assert_ok(kpick_plan_call(serve_only, &(arrays){input, memset(output, 0, sizeof output)}));
    assert_true(output[332] == 664);

    reference.runs = 0;
    call_rightly(world, 400, 50, false);
    assert_int_equal(reference.runs, 1);
    call_rightly(world, 333, 100, false);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){333}), "quick");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_untuned_shape_is_checked_and_raced_even_in_place_and_with_nan),
        cmocka_unit_test(each_new_shape_costs_about_one_run_of_the_reference),
        cmocka_unit_test(one_checked_shape_does_not_vouch_for_its_bucket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
