#include "engine/serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "support/monotonic.h"
#include "support/random.h"

static void answer(uint64_t seed, int32_t length)
{
    enum { WORDS = 50000 };
    int32_t prompt[LONGEST_PROMPT], made[NEW_TOKENS];
    for (int32_t i = 0; i < length; i++)
        prompt[i] = (int32_t)random_below(&seed, WORDS);
    uint64_t start_ns = monotonic_ns();
    made[0] = contender_next(prompt, length, true);
    uint64_t first_ns = monotonic_ns();
    for (int i = 1; i < NEW_TOKENS; i++)
        made[i] = contender_next(&made[i - 1], 1, false);
    printf("%.0f %.0f", (double)(first_ns - start_ns), (double)(monotonic_ns() - first_ns));
    for (int i = 0; i < NEW_TOKENS; i++)
        printf(" %d", made[i]);
    puts("");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* it is kept stopped between its turns */
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts(contender_start(argv[1], (kpick_dtype)strtol(argv[2], NULL, 10),
                         (uint32_t)strtol(argv[3], NULL, 10)));
    for (char line[100], *rest; fgets(line, sizeof line, stdin);) {
        uint64_t seed = strtoull(line, &rest, 10);
        long length = strtol(rest, NULL, 10);
        if (length < 1 || length > LONGEST_PROMPT)
            return 2;
        answer(seed, (int32_t)length);
    }
    contender_end();
    return 0;
}
