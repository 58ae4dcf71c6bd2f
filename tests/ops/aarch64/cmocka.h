/* Stands in for as much of cmocka as the ops' checks use, where there is none for the target. */
#ifndef KPICK_TESTS_AARCH64_CMOCKA_H
#define KPICK_TESTS_AARCH64_CMOCKA_H

#include <stddef.h>
#include <stdint.h>

struct CMUnitTest {
    const char *name;
    void (*test)(void **state);
    const void *no_setup, *no_teardown;
    void *state;
};

/* A failure ends the program. */
__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line,
                                                             const char *format, ...);

#define fail_msg(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define skip() fail_msg("every check must run here")
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_int_equal(a, b) assert_true((intmax_t)(a) == (intmax_t)(b))
#define assert_ptr_not_equal(a, b) assert_true((a) != (b))

/* Prints what tests/run counts. */
int run_tests(const struct CMUnitTest *tests, size_t count);

#define cmocka_run_group_tests(tests, no_setup, no_teardown)                                       \
    run_tests(tests, sizeof(tests) / sizeof((tests)[0]))

#endif
