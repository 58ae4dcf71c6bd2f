/* Constants: packed once, in bounded memory, and off the clock. */
#include <pthread.h>
#include <stdatomic.h>

#include <kpick/constant.h>

#include "support/allocations.h"
#include "support/rig.h"

enum { BYTES = 1000 };
static const char data[BYTES] = {5};
static kpick_constant *constant;
static atomic_int packs;

static int create(void **state)
{
    (void)state;
    packs = 0;
    return kpick_constant_create(data, BYTES, &constant);
}

static int destroy(void **state)
{
    (void)state;
    kpick_constant_destroy(constant);
    return 0;
}

static void pack(const void *from, void *packed, void *key)
{
    *(int64_t *)packed = *(const char *)from + *(int64_t *)key;
    packs++;
}

static const int64_t *hold(int64_t key, size_t bytes)
{
    return kpick_constant_hold(constant,
                               &(kpick_packing){sizeof(kpick_packing), pack, bytes, &key, 1, &key});
}

/* Gives how many of the keys from `first` to `last` had to be packed. */
static int use(int64_t first, int64_t last, size_t bytes)
{
    int before = packs;
    for (int64_t key = first; key <= last; key++) {
        const int64_t *form = hold(key, bytes);
        assert_int_equal(*form, 5 + key);
        assert_int_equal((uintptr_t)form % 64, 0);
        kpick_constant_release(constant, form);
    }
    return packs - before;
}

TEST(two_forms_are_kept_or_twice_the_constants_size)
{
    assert_int_equal(use(1, 2, 3 << 20), 2);
    assert_int_equal(use(1, 2, 3 << 20), 0);
    assert_int_equal(use(3, 3, 3 << 20), 1);
    assert_int_equal(use(2, 3, 3 << 20), 0);
    assert_int_equal(use(1, 1, 3 << 20), 1);

    assert_int_equal(use(1, 21, BYTES / 10), 21);
    assert_int_equal(use(2, 21, BYTES / 10), 0);
    assert_int_equal(use(1, 1, BYTES / 10), 1);

    assert_int_equal(use(1, 65, 8), 65);
    assert_int_equal(use(2, 65, 8), 0);
    assert_int_equal(use(1, 1, 8), 1);
}

TEST(a_held_form_stays)
{
    const int64_t *held = hold(0, BYTES);
    use(1, 9, BYTES);
    assert_int_equal(*held, 5);
    assert_int_equal(use(0, 0, BYTES), 0);
    kpick_constant_release(constant, held);
}

static void *churn(void *is_right)
{
    for (int64_t i = 0; i < 2000; i++) {
        const int64_t *form = hold(i % 5, BYTES);
        *(bool *)is_right &= form && *form == 5 + i % 5;
        kpick_constant_release(constant, form);
    }
    return NULL;
}

TEST(threads_share_one)
{
    pthread_t threads[4];
    bool is_right[] = {true, true, true, true};
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &is_right[i]), 0);
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_true(is_right[i]);
    }
}

static void pack_slowly(const void *from, void *packed, void *world)
{
    (void)from, (void)packed;
    rig_work(world, 1e7);
}

/* Each call brings other weights, as the layers of a model do. */
static void run_on_new_weights(fake_impl *self)
{
    int64_t key = self->runs;
    kpick_packing how = {sizeof how, pack_slowly, 8, &key, 1, self->world};
    kpick_constant_release(constant, key < 60 ? kpick_constant_hold(constant, &how) : NULL);
    rig_work(self->world, 1e6);
}

TEST(packing_is_not_held_against_an_impl)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "plain", 2e6);
    rig_add(world, "packed", 0)->behave = run_on_new_weights;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_winner(world, "packed");
    assert_float_equal(rig_evidence(world, "packed").estimate_ns, 1e6, 1e4);
    rig_close(world);
}

TEST(trouble_gives_a_message)
{
    kpick_constant *none;
    assert_refused(kpick_constant_create(NULL, 1, &none), KPICK_ERROR_INVALID, "data");
    assert_null(kpick_constant_hold(constant, NULL));
    assert_null(kpick_constant_hold(constant, &(kpick_packing){sizeof(kpick_packing), .bytes = 8}));
    assert_contains(kpick_last_error(), "`pack`");
    allocations_fail_at(0, true);
    const void *form = hold(1, 8);
    allocations_fail_at(-1, false);
    assert_null(form);
    assert_contains(kpick_last_error(), "out of memory");
    assert_int_equal(use(1, 1, 8), 1);
}

#define WITH_CONSTANT(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CONSTANT(two_forms_are_kept_or_twice_the_constants_size),
        WITH_CONSTANT(a_held_form_stays),
        WITH_CONSTANT(threads_share_one),
        WITH_CONSTANT(packing_is_not_held_against_an_impl),
        WITH_CONSTANT(trouble_gives_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
