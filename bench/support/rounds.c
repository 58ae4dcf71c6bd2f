#include "support/rounds.h"

#include <stdlib.h>

#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

typedef struct {
    contender *who;
    size_t runs;
} batch;

static double time_batch(batch each)
{
    uint64_t start_ns = monotonic_ns();
    for (size_t i = 0; i < each.runs; i++)
        each.who->run(each.who->user);
    return (double)(monotonic_ns() - start_ns);
}

static batch size_batch(contender *who, double batch_ns)
{
    batch each = {who, 1};
    if (time_batch(each) > 4 * batch_ns)
        return each;
    while (time_batch(each) < batch_ns)
        each.runs *= 2;
    return each;
}

void time_rounds(contender *contenders, size_t count, size_t rounds, double batch_ns)
{
    batch *batches = require_memory(count * sizeof *batches);
    uint32_t present = 0;
    for (size_t i = 0; i < count; i++)
        if (contenders[i].run)
            batches[present++] = size_batch(&contenders[i], batch_ns);
    uint64_t random = 1;
    for (size_t round = 0; round < rounds && round < MAX_ROUNDS; round++) {
        for (uint32_t left = present; left > 0; left--) {
            uint32_t drawn = random_below(&random, left);
            batch each = batches[drawn];
            batches[drawn] = batches[left - 1];
            batches[left - 1] = each;
            each.who->ns[round] = time_batch(each) / (double)each.runs;
        }
    }
    free(batches);
}
