/* A program built on older headers passes shorter structs. Each here ends where its memory does, so
 * that reading or writing one byte too many is a crash. */
#include <sys/mman.h>
#include <unistd.h>

#include <kpick/suite.h>

#include "support/sized.h"
#include "support/testing.h"

static char *edge; /* the page after it cannot be touched */

static int map_edge(void **state)
{
    (void)state;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    edge = pages + page;
    return pages == MAP_FAILED || mprotect(edge, page, PROT_NONE) != 0;
}

/* The first `size` bytes of a struct, as all that there is of it. Valid until the next call. */
static void *cut_to(size_t size, const void *whole)
{
    memcpy(edge - size, whole, size);
    return memcpy(edge - size, &size, sizeof size);
}

#define FOR_EACH_SIZE(type, last_required)                                                         \
    for (size_t size = SIZE_THROUGH(type, last_required); size <= sizeof(type);                    \
         size += sizeof(size_t))

static uint64_t clock_ns, slow_ns = 9000, fast_ns = 1000;

static uint64_t read_clock(void *user)
{
    (void)user;
    return clock_ns;
}

static int take(void *args, const kpick_launch *launch)
{
    (void)args;
    clock_ns += *(const uint64_t *)launch->user;
    return 0;
}

typedef struct {
    size_t context, op, impl, policy;
} sizes;

static const sizes current = {sizeof(kpick_context_options), sizeof(kpick_op_desc),
                              sizeof(kpick_impl_desc), sizeof(kpick_policy)};
static const int64_t shape[] = {7};

static kpick_op *make_op(sizes known, kpick_context **context)
{
    kpick_context_options options = {.cache_path = "", .now_ns = read_clock};
    kpick_op_desc desc = {.name = "op", .rank = 1};
    kpick_impl_desc slow = {.name = "slow", .run = take, .user = &slow_ns};
    kpick_impl_desc fast = {.name = "fast", .run = take, .user = &fast_ns};
    kpick_policy policy = {.active_trials = 4, .warmup_trials = 1};
    kpick_op *op;
    assert_ok(kpick_context_create(cut_to(known.context, &options), context));
    assert_ok(kpick_op_create(*context, cut_to(known.op, &desc), &op));
    assert_ok(kpick_op_add(op, cut_to(known.impl, &slow)));
    assert_ok(kpick_op_add(op, cut_to(known.impl, &fast)));
    assert_ok(kpick_op_set_policy(op, cut_to(known.policy, &policy)));
    return op;
}

static void assert_races_as_asked(sizes known)
{
    kpick_context *context;
    kpick_op *op = make_op(known, &context);
    clock_ns = 0;
    for (int call = 0; call < 20; call++)
        assert_ok(kpick_call(op, shape, NULL));
    assert_string_equal(kpick_winner(op, shape), "fast");
    assert_int_equal(clock_ns, 5 * slow_ns + 15 * fast_ns);
    kpick_context_destroy(context);
}

TEST(options_and_descriptors_of_every_earlier_size_race_alike)
{
    FOR_EACH_SIZE (kpick_context_options, now_ns)
        assert_races_as_asked((sizes){size, current.op, current.impl, current.policy});
    FOR_EACH_SIZE (kpick_op_desc, rank)
        assert_races_as_asked((sizes){current.context, size, current.impl, current.policy});
    FOR_EACH_SIZE (kpick_impl_desc, user)
        assert_races_as_asked((sizes){current.context, current.op, size, current.policy});
    FOR_EACH_SIZE (kpick_policy, warmup_trials)
        assert_races_as_asked((sizes){current.context, current.op, current.impl, size});
}

TEST(a_suite_takes_shorter_options_and_fills_a_shorter_summary)
{
    FOR_EACH_SIZE (kpick_tune_options, user) {
        kpick_context *context;
        kpick_suite *suite;
        kpick_op *op = make_op(current, &context);
        assert_ok(kpick_op_set_policy(op, NULL));
        assert_ok(kpick_suite_create(&suite));
        assert_ok(kpick_suite_add_op(
            suite, cut_to(SIZE_THROUGH(kpick_suite_op, destroy), &(kpick_suite_op){.op = op})));
        assert_ok(kpick_suite_add_case(suite, cut_to(SIZE_THROUGH(kpick_case, calls),
                                                     &(kpick_case){.op = op, .shape = shape})));
        assert_ok(kpick_suite_tune(suite, cut_to(size, &(kpick_tune_options){0}), NULL));
        assert_string_equal(kpick_winner(op, shape), "fast");

        kpick_tune_summary *summary =
            cut_to(SIZE_THROUGH(kpick_tune_summary, elapsed_ns), &(kpick_tune_summary){0});
        assert_ok(kpick_suite_tune(suite, NULL, summary));
        assert_int_equal(summary->settled, 1);
        kpick_suite_destroy(suite);
        kpick_context_destroy(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_descriptors_of_every_earlier_size_race_alike),
        cmocka_unit_test(a_suite_takes_shorter_options_and_fills_a_shorter_summary),
    };
    return cmocka_run_group_tests(tests, map_edge, NULL);
}
