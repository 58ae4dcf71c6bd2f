/* What a call must not do to the program that makes it. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "cache/scratch.h"
#include "support/rig.h"

static void on_thread(void *(*body)(void *user), void *user, size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes)
        assert_int_equal(pthread_attr_setstacksize(&attributes, stack_bytes), 0);
    assert_int_equal(pthread_create(&thread, &attributes, body, user), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

static void cancel_on_third_run(fake_impl *self)
{
    if (self->world->scenario && self->world->runs % 3 == 2) {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
    rig_work(self->world, self->cost_ns);
}

static void *tune_or_call(void *user)
{
    rig *world = user;
    for (;;)
        (*(bool *)world->scenario ? kpick_tune : kpick_call)(world->op, NULL, NULL);
    return NULL;
}

TEST(a_cancelled_thread_leaves_the_shape_free_to_be_decided)
{
    for (int tunes = 0; tunes < 2; tunes++) {
        rig *world = rig_open((rig_options){0});
        rig_add(world, "slow", 1e5)->behave = cancel_on_third_run;
        rig_add(world, "fast", 1e4)->behave = cancel_on_third_run;
        world->scenario = &(bool){tunes};
        for (int threads = 0; threads < 6; threads++)
            on_thread(tune_or_call, world, 0);
        world->scenario = NULL;
        rig_call(world, 100);
        assert_decided(world, "fast", KPICK_CLEAR);
        rig_close(world);
    }
}

static void set_errno_on_odd_shapes(fake_impl *self)
{
    if (self->shape[0] % 2)
        errno = EDOM;
    rig_work(self->world, self->cost_ns * (double)self->shape[0]);
}

static rig *with_cache(const char *path)
{
    rig *world =
        rig_open((rig_options){.rank = 1, .cache_path = path, .log_level = KPICK_LOG_DEBUG});
    rig_add(world, "slow", 1e4)->behave = set_errno_on_odd_shapes;
    rig_add(world, "fast", 1e3)->behave = set_errno_on_odd_shapes;
    return world;
}

/* Gives NULL if errno was always as the caller or the impl left it. */
static void *call_many_shapes(void *user)
{
    rig *world = user;
    world->scenario = NULL;
    for (int64_t size = 1; size < 400; size++) {
        for (int call = 0; call < (size < 4 ? 3000 : 3); call++) {
            errno = EINTR;
            kpick_status status = (size == 10 ? kpick_tune : kpick_call)(world->op, &size, NULL);
            if (status != KPICK_OK || errno != (size % 2 ? EDOM : EINTR))
                world->scenario = world;
        }
    }
    return world->scenario;
}

TEST(errno_is_as_the_caller_or_the_impl_left_it)
{
    write_text("file", "");
    static const char *const paths[] = {CACHE, "file/below"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        rig *world = with_cache(paths[i]);
        assert_null(call_many_shapes(world));
        rig_close(world);
    }
}

/* The sanitizers give threads larger stacks than are asked for. */
/* AddressSanitizer pads every frame. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { SMALL_STACK = 4 * 28672 };
#else
enum { SMALL_STACK = 28672 };
#endif

TEST(racing_with_a_cache_fits_a_small_stack)
{
    for (int life = 0; life < 3; life++) {
        /* Damage makes the next write compact the file. */
        if (life == 2)
            write_text(CACHE, "{\"kpick_cache\":1,\"op\n");
        rig *world = with_cache(CACHE);
        on_thread(call_many_shapes, world,
                  PTHREAD_STACK_MIN > SMALL_STACK ? PTHREAD_STACK_MIN : SMALL_STACK);
        assert_null(world->scenario);
        rig_close(world);
    }
}

static void whatever_the_size(fake_impl *self)
{
    rig_work(self->world, self->cost_ns);
}

TEST(a_step_that_says_size_does_not_matter_does_not_upset_the_race)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        rig *world = rig_open((rig_options){.rank = 2, .seed = seed});
        rig_add(world, "slow", 1e5)->behave = whatever_the_size;
        rig_add(world, "fast", 1e4)->behave = whatever_the_size;
        const int64_t steps[] = {INT32_MAX, seed % 2 ? INT32_MAX : INT64_MAX};
        assert_ok(kpick_op_set_buckets(world->op,
                                       &(kpick_buckets){sizeof(kpick_buckets), .steps = steps}));
        for (int64_t call = 0; call < 100; call++)
            assert_ok(kpick_call(world->op, (int64_t[]){1 + call * 37 % 100, 1 + call % 7}, NULL));
        assert_string_equal(kpick_winner(world->op, (int64_t[]){1, 1}), "fast");
        rig_close(world);
    }
}

static long states, most_states;

static int prepare(const int64_t *shape, void *user, void **state)
{
    (void)shape;
    *state = user;
    most_states = ++states > most_states ? states : most_states;
    return 0;
}

static void release(void *state, void *user)
{
    (void)state, (void)user;
    states--;
}

static int run(void *args, const kpick_launch *launch)
{
    const fake_impl *self = launch->state;
    *(float *)args = 1;
    rig_work(self->world, self->cost_ns);
    return 0;
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){args, .columns = 1};
    return index == 0;
}

TEST(a_race_of_many_impls_holds_few_states_at_once)
{
    for (int mode = 0; mode < 6; mode++) {
        rig *world = rig_open((rig_options){0});
        for (int i = 0; i < 64; i++) {
            fake_impl *each = &world->impls[i];
            *each = (fake_impl){world, .cost_ns = 1e4 * (1 + (i * 27 + 20) % 64 / 8.0)};
            snprintf(each->name, sizeof each->name, "%d", (i * 27 + 20) % 64);
            assert_ok(kpick_op_add(world->op,
                                   &(kpick_impl_desc){sizeof(kpick_impl_desc), each->name,
                                                      .run = run, .user = each, .prepare = prepare,
                                                      .release = release}));
        }
        if (mode / 2 == 1)
            assert_ok(kpick_op_set_check(
                world->op, &(kpick_check){sizeof(kpick_check), "20", .output = describe}));
        states = most_states = 0;
        kpick_plan *plan = NULL;
        if (mode / 2 == 2)
            assert_ok(kpick_plan_get_serve_only(world->op, NULL, &plan));
        for (int call = 0; call < (mode % 2 ? 1 : 1500); call++)
            assert_ok((mode % 2 ? kpick_tune : kpick_call)(world->op, NULL, &(float){0}));
        assert_decided(world, "0", KPICK_CLEAR);
        assert_in_range(most_states, 8, plan ? 16 : 10);
        assert_in_range(states, 1, plan ? 8 : 1);
        rig_close(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_cancelled_thread_leaves_the_shape_free_to_be_decided),
        scratch_test(errno_is_as_the_caller_or_the_impl_left_it),
        scratch_test(racing_with_a_cache_fits_a_small_stack),
        scratch_test(a_step_that_says_size_does_not_matter_does_not_upset_the_race),
        scratch_test(a_race_of_many_impls_holds_few_states_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
