/* The example engine, on whichever products it is linked with. */
#include "engine/serve.h"

#include "engine/gpt2.h"

const char *products_version;
static gpt2 model;

const char *contender_start(const char *folder, kpick_dtype dtype, uint32_t threads)
{
    model = gpt2_load(folder, dtype);
    products_start(&model, threads);
    return products_version ? products_version : kpick_version();
}

int32_t contender_next(int32_t *tokens, int32_t count, bool starts_text)
{
    model.length = starts_text ? 0 : model.length;
    return gpt2_next(&model, tokens, count);
}

void contender_end(void)
{
    if (model.context)
        kpick_print_summary(model.context, stderr);
    products_end(&model);
    gpt2_free(&model);
}
