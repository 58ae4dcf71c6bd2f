/* cmocka, after the headers that it needs, and assertions that print what they saw. */
#ifndef KPICK_TESTS_TESTING_H
#define KPICK_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <kpick/kpick.h>

/* Defines a test that needs no cmocka state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != KPICK_OK)                                                                    \
            fail_msg("%s: %s", #call, kpick_last_error());                                         \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                       \
    } while (0)

/* The call gives this status, with a message that holds `cause`. */
#define assert_refused(call, status, cause)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(kpick_last_error(), cause);                                                \
    } while (0)

#endif
