/* A speed assertion in a cmocka test. It has no threshold to tune for a machine:
 *
 *     cc -O2 speed_test.c $(pkg-config --cflags --libs kpick cmocka) -o speed_test */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <kpick/measure.h>

enum { COUNT = 100000 };

typedef struct {
    int sorted[COUNT];
    int wanted;
    size_t found;
} search;

static void scan(void *args)
{
    search *in = args;
    size_t at = 0;
    while (at < COUNT && in->sorted[at] < in->wanted)
        at++;
    in->found = at;
}

static void bisect(void *args)
{
    search *in = args;
    size_t low = 0, high = COUNT;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (in->sorted[middle] < in->wanted)
            low = middle + 1;
        else
            high = middle;
    }
    in->found = low;
}

static void bisecting_is_at_least_ten_times_as_fast(void **state)
{
    (void)state;
    static search in = {.wanted = COUNT - 1};
    for (int i = 0; i < COUNT; i++)
        in.sorted[i] = i;

    kpick_claim claim = {sizeof claim, .at_least = 10};
    kpick_comparison result = {.struct_size = sizeof result};
    kpick_compare_functions(NULL, scan, bisect, &in, &claim, &result);
    print_message("%s\n", result.summary);
    assert_int_equal(result.answer, KPICK_HOLDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(bisecting_is_at_least_ten_times_as_fast)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
