#include "ops/aarch64/cmocka.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list parts;
    va_start(parts, format);
    printf("%s:%d: ", file, line);
    vprintf(format, parts);
    va_end(parts);
    putchar('\n');
    exit(1);
}

int run_tests(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        printf("[ RUN      ] %s\n", tests[i].name);
        fflush(stdout);
        void *state = tests[i].state;
        tests[i].test(&state);
        printf("[       OK ] %s\n", tests[i].name);
    }
    return 0;
}
