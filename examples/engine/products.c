/* Every product and attention goes through kpick, with default options and nothing tuned. */
#include "gpt2.h"
#include "require.h"

static void check(kpick_status status)
{
    REQUIRE(status == KPICK_OK, "%s", kpick_last_error());
}

void products_start(gpt2 *model, uint32_t threads)
{
    check(kpick_context_create(NULL, &model->context));
    check(kpick_linear_op(model->context, &model->linear));
    check(kpick_attention_op(model->context, &model->attention));
    check(kpick_ops_add_threaded(model->linear, threads));
    check(kpick_ops_add_threaded(model->attention, threads));
}

void products_end(gpt2 *model)
{
    kpick_context_destroy(model->context);
}

void project(gpt2 *model, projection *by, const float *x, int64_t rows, float *y, bool adds)
{
    kpick_linear_args args = {
        .struct_size = sizeof args,
        .m = rows,
        .n = by->outputs,
        .k = by->inputs,
        .x = x,
        .w = by->constant,
        .bias = by->bias,
        .y = y,
        .dtype = by->dtype,
        .transposed = by->transposed,
        .flags = adds ? KPICK_SGEMM_ACCUMULATE : 0,
    };
    check(kpick_linear(model->linear, &args));
}

void attend(gpt2 *model, const layer *in, int64_t rows, float *out)
{
    int64_t width = model->width, stride = 3 * width;
    kpick_attention_args args = {
        .struct_size = sizeof args,
        .heads = model->heads,
        .queries = rows,
        .keys = model->length,
        .head_size = width / model->heads,
        .ldq = stride,
        .ldk = stride,
        .ldv = stride,
        .q = in->cache + (model->length - rows) * stride,
        .k = in->cache + width,
        .v = in->cache + 2 * width,
        .o = out,
        .causal = 1,
    };
    check(kpick_attention(model->attention, &args));
}
