#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "device/cpu_identity.h"
#include "support/testing.h"
#include "support/text.h"

static void pin_to_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void *identify_while_pinned(void *out)
{
    pin_to_one_core();
    *(const char **)out = cpu_identity();
    return NULL;
}

TEST(threads_agree_even_when_pinned)
{
    pthread_t threads[8];
    const char *seen[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, identify_while_pinned, &seen[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_string_equal(seen[i], cpu_identity());
    }
}

TEST(it_is_a_label_that_shows_the_features)
{
    const char *identity = cpu_identity();
    assert_null(text_label_fault(identity));
    assert_null(strstr(identity, "  "));
#ifdef __x86_64__
    bool level_4 = strstr(identity, "x86-64-v4");
    bool level_3 = level_4 || strstr(identity, "x86-64-v3");
    assert_int_equal(level_3 || strstr(identity, " avx2"), !!__builtin_cpu_supports("avx2"));
    assert_int_equal(level_4 || strstr(identity, " avx512f"), !!__builtin_cpu_supports("avx512f"));
#endif
}

TEST(it_follows_the_affinity_and_earlier_text_stays)
{
    cpu_set_t usual;
    assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
    const char *before = cpu_identity();
    pin_to_one_core();
    const char *pinned = cpu_identity();
    assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);

    char cores[32];
    snprintf(cores, sizeof cores, ", %d core", CPU_COUNT(&usual));
    assert_contains(before, cores);
    assert_string_equal(strrchr(pinned, ','), ", 1 core");
    assert_ptr_equal(cpu_identity(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_agree_even_when_pinned),
        cmocka_unit_test(it_is_a_label_that_shows_the_features),
        cmocka_unit_test(it_follows_the_affinity_and_earlier_text_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
