/* Each allocation fails in turn. Sanitized builds also check that nothing leaks. */
#include <stdlib.h>
#include <unistd.h>

#include "support/allocations.h"
#include "support/rig.h"

/* A step either works, or says that memory is lacking and then works once there is some. */
#define assert_works_at_last(call)                                                                 \
    do {                                                                                           \
        kpick_status first_status = (call);                                                        \
        if (first_status != KPICK_OK) {                                                            \
            assert_refused(first_status, KPICK_ERROR_NO_MEMORY, "memory");                         \
            relent();                                                                              \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

static bool relented;

static void relent(void)
{
    relented = true;
    allocations_fail_at(-1, false);
}

static kpick_status open_afresh(rig *world, const char *cache_path)
{
    kpick_context_destroy(world->context);
    return rig_try_open(
        world, (rig_options){.rank = 1, .force = "op:?,op:absent", .cache_path = cache_path});
}

static void use_everything(const char *cache_path)
{
    static rig storage;
    rig *world = memset(&storage, 0, sizeof storage);
    assert_works_at_last(open_afresh(world, cache_path));
    assert_works_at_last(rig_try_add(world, "slow", 9000, 0, 0));
    assert_works_at_last(rig_try_add(world, "fast", 1000, 0, 0));
    const kpick_policy policy = {.struct_size = sizeof policy, .watch_every = 2};
    assert_works_at_last(kpick_op_set_policy(world->op, &policy));

    const int64_t shapes[][1] = {{0}, {1}, {2}};
    kpick_plan *plan, *serve_only;
    assert_works_at_last(kpick_plan_get(world->op, shapes[0], &plan));
    assert_works_at_last(kpick_plan_get_serve_only(world->op, shapes[0], &serve_only));
    assert_works_at_last(kpick_tune(world->op, shapes[1], NULL));
    assert_works_at_last(rig_try_add(world, "close", 1010, 0, 0));
    long x = 0;
    for (int i = 0; i < 60; i++) {
        assert_works_at_last(kpick_plan_call(plan, &x));
        assert_works_at_last(kpick_call(world->op, shapes[2], &x));
        assert_ok(kpick_plan_call(serve_only, &x));
    }
    assert_int_equal(x, 180);

    kpick_decision *decision;
    assert_works_at_last(kpick_rerace(world->op, shapes[1]));
    assert_works_at_last(kpick_tune(world->op, shapes[2], NULL));
    assert_works_at_last(kpick_decision_get(world->op, shapes[2], &decision));
    assert_string_equal(decision->winner, "fast");
    kpick_decision_destroy(decision);
    kpick_context_destroy(world->context);
}

static void fail_each_allocation(bool stay_failed, bool with_cache)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    long index = 0;
    do {
        assert_int_equal(truncate(path, 0), 0);
        relented = false;
        allocations_fail_at(index, stay_failed);
        use_everything(with_cache ? path : NULL);
    } while (allocations_count() > index++ || relented);
    allocations_fail_at(-1, false);
    unlink(path);
    assert_true(index > 40);
}

TEST(one_allocation_fails)
{
    fail_each_allocation(false, false);
}

TEST(every_allocation_from_one_on_fails)
{
    fail_each_allocation(true, false);
}

TEST(allocations_fail_beside_a_cache)
{
    fail_each_allocation(false, true);
    fail_each_allocation(true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_allocation_fails),
        cmocka_unit_test(every_allocation_from_one_on_fails),
        cmocka_unit_test(allocations_fail_beside_a_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
