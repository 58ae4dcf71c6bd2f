/* Each allocation of startup tuning fails in turn. Sanitized builds also check for leaks. */
#include <stdlib.h>

#include <kpick/suite.h>

#include "filler.h"
#include "support/allocations.h"

static int make_grid(const int64_t *shape, void *user, void **args)
{
    (void)shape;
    *args = user;
    return 0;
}

static kpick_status start_up(rig *world, kpick_suite **suite)
{
    static filler impls[3];
    static grid out;
    static const int64_t step = 10;
    static const char *const names[] = {"reference", "good", "wrong"};
    kpick_status status = rig_try_open(world, (rig_options){.rank = 1});
    for (int i = 0; i < 3 && status == KPICK_OK; i++) {
        impls[i] = (filler){.cost_ns = 9000 - 4000 * i, .error = (float)(i == 2)};
        status = filler_try_add(world, names[i], &impls[i]);
    }
    status = status ? status : filler_try_check(world);
    status = status ? status
                    : kpick_op_set_buckets(world->op,
                                           &(kpick_buckets){sizeof(kpick_buckets), .steps = &step});
    status = status ? status : kpick_suite_create(suite);
    status = status
                 ? status
                 : kpick_suite_add_op(*suite, &(kpick_suite_op){sizeof(kpick_suite_op), world->op,
                                                                make_grid, .user = &out});
    for (int64_t n = 5; n <= 15 && status == KPICK_OK; n += 5)
        status =
            kpick_suite_add_case(*suite, &(kpick_case){sizeof(kpick_case), world->op, .shape = &n});
    status = status ? status : kpick_suite_tune(*suite, NULL, NULL);

    char *text = NULL;
    size_t size = 0;
    status = status ? status : kpick_cache_export(world->context, &text, &size);
    status = status ? status : kpick_cache_import(world->context, text, size);
    free(text);
    return status;
}

TEST(startup_says_that_memory_is_lacking_or_chooses_rightly)
{
    static rig world;
    long index = 0;
    for (bool all_tried = false; !all_tried; index++) {
        kpick_suite *suite = NULL;
        memset(&world, 0, sizeof world);
        allocations_fail_at(index / 2, index % 2);
        kpick_status status = start_up(&world, &suite);
        all_tried = allocations_count() <= index / 2;
        allocations_fail_at(-1, false);
        if (status == KPICK_OK)
            assert_string_equal(kpick_winner(world.op, (int64_t[]){15}), "good");
        else
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
        kpick_suite_destroy(suite);
        kpick_context_destroy(world.context);
    }
    assert_true(index > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(startup_says_that_memory_is_lacking_or_chooses_rightly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
