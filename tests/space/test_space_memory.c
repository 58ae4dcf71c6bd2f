/* Each allocation of a search fails in turn. */
#include <stdlib.h>

#include "space/kernel.h"
#include "support/allocations.h"

static kernel k;

static kpick_status search_and_serve(rig *world)
{
    kpick_status status = rig_try_open(world, (rig_options){.rank = 1});
    kpick_space_desc desc = kernel_describe(&k, world, 12);
    status = status ? status : kpick_op_add_space(world->op, &desc);
    status = status ? status : kpick_call(world->op, (int64_t[]){5}, NULL);
    status = status ? status : kpick_tune(world->op, (int64_t[]){5}, NULL);
    status = status ? status : kpick_call(world->op, (int64_t[]){6}, NULL);
    kpick_decision *made = NULL;
    status = status ? status : kpick_decision_get(world->op, (int64_t[]){5}, &made);
    kpick_decision_destroy(made);
    char *text = NULL;
    size_t size = 0;
    status = status ? status : kpick_cache_export(world->context, &text, &size);
    status = status ? status : kpick_cache_import(world->context, text, size);
    free(text);
    return status ? status : kpick_call(world->op, (int64_t[]){7}, NULL);
}

TEST(a_search_says_that_memory_is_lacking_and_leaks_no_state)
{
    static rig world;
    long index = 0;
    for (bool all_tried = false; !all_tried; index++) {
        memset(&world, 0, sizeof world);
        allocations_fail_at(index / 2, index % 2);
        kpick_status status = search_and_serve(&world);
        all_tried = allocations_count() <= index / 2;
        allocations_fail_at(-1, false);
        if (status == KPICK_OK)
            assert_true(kernel_regret(&k, 5) < 3);
        else
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
        kpick_context_destroy(world.context);
        assert_int_equal(k.states, 0);
    }
    assert_true(index > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_says_that_memory_is_lacking_and_leaks_no_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
