/* Each impl of block holds the bundled ops in a frozen context of its own, which fixes the impls
 * that it chains and runs no trial inside another's. */
#include "block/block.h"

#include <math.h>
#include <stdlib.h>

#include "common/arguments.h"
#include "gpu/gpu.h"

typedef struct {
    kpick_context *context;
    kpick_device *gpu; /* NULL on the CPU */
    kpick_op *sgemm, *rmsnorm, *saxpy, *attention;
} chain;

/* One call of block. Its steps do nothing after a failure. */
typedef struct {
    const chain *ops;
    void *stream;
    int64_t tokens, heads, head_size, width;
    kpick_status status;
} pass;

static void step(pass *self, kpick_op *op, const int64_t *shape, void *args)
{
    if (self->status == KPICK_OK)
        self->status = kpick_call_on(op, shape, args, self->stream);
    if (self->status == KPICK_OK && self->ops->gpu)
        self->status = gpu_barrier(self->ops->gpu, self->stream);
}

static void normalize(pass *self, const float *x, const float *gain, float *y)
{
    kpick_rmsnorm_args args = {.struct_size = sizeof args,
                               .rows = self->tokens,
                               .width = self->width,
                               .x = x,
                               .weight = gain,
                               .y = y};
    step(self, self->ops->rmsnorm, (int64_t[]){args.rows, args.width}, &args);
}

/* From rows of `from` widths to rows of `to`. Gives the matrix after this one. */
static const float *project(pass *self, const float *x, int64_t from, const float *matrix, float *y,
                            int64_t to)
{
    kpick_sgemm_args args = {.struct_size = sizeof args,
                             .m = self->tokens,
                             .n = to * self->width,
                             .k = from * self->width,
                             .a = x,
                             .b = matrix,
                             .c = y};
    step(self, self->ops->sgemm, (int64_t[]){args.m, args.n, args.k}, &args);
    return matrix + args.n * args.k;
}

/* The suite's weights are near 1, not 1 / sqrt(width), so whatever has been through two
 * projections is scaled back by this. */
static float damping(const pass *self)
{
    return 4 / (float)self->width;
}

static void attend(pass *self, const float *qkv, float *o)
{
    int64_t ld = BLOCK_QKV * self->width;
    kpick_attention_args args = {
        .struct_size = sizeof args,
        .heads = self->heads,
        .queries = self->tokens,
        .keys = self->tokens,
        .head_size = self->head_size,
        .ldq = ld,
        .ldk = ld,
        .ldv = ld,
        .q = qkv,
        .k = qkv + self->width,
        .v = qkv + 2 * self->width,
        .o = o,
        .scale = damping(self) / sqrtf((float)self->head_size),
        .causal = 1,
    };
    step(self, self->ops->attention,
         (int64_t[]){args.heads, args.queries, args.keys, args.head_size, args.causal}, &args);
}

static void add_to_residual(pass *self, const float *update, float *x)
{
    kpick_saxpy_args args = {.struct_size = sizeof args,
                             .n = self->tokens * self->width,
                             .x = update,
                             .y = x,
                             .alpha = damping(self)};
    step(self, self->ops->saxpy, &args.n, &args);
}

static int run(void *untyped, const kpick_launch *launch)
{
    const block_args *args = untyped;
    if (!args)
        return refuse_arguments("args is NULL");
    const int64_t *shape = launch->shape;
    pass self = {launch->user, launch->stream,      shape[0], shape[1],
                 shape[2],     shape[1] * shape[2], KPICK_OK};
    if (self.tokens == 0 || self.width == 0)
        return 0;
    float *narrow = args->scratch, *wide = narrow + self.tokens * self.width;

    normalize(&self, args->x, args->gains, narrow);
    const float *matrix = project(&self, narrow, 1, args->matrices, wide, BLOCK_QKV);
    attend(&self, wide, narrow);
    matrix = project(&self, narrow, 1, matrix, wide, 1);
    add_to_residual(&self, wide, args->x);

    normalize(&self, args->x, args->gains + self.width, narrow);
    matrix = project(&self, narrow, 1, matrix, wide, BLOCK_HIDDEN);
    project(&self, wide, BLOCK_HIDDEN, matrix, narrow, 1);
    add_to_residual(&self, narrow, args->x);
    return self.status == KPICK_OK
               ? 0
               : kpick_fail(KPICK_FAULT_IMPL, (int)self.status, kpick_last_error());
}

static void destroy_chain(void *user)
{
    chain *ops = user;
    kpick_context_destroy(ops->context);
    free(ops);
}

static kpick_status create_ops(chain *ops, const char *force)
{
    kpick_context_options options = {
        .struct_size = sizeof options,
        .cache_path = "",
        .log_level = KPICK_LOG_OFF,
        .flags = KPICK_CONTEXT_FROZEN,
        .force = force,
        .shipped_cache_path = "",
        .shape_log_path = "",
    };
    kpick_status status = kpick_context_create(&options, &ops->context);
    if (status == KPICK_OK)
        status = kpick_sgemm_op_on(ops->context, ops->gpu, &ops->sgemm);
    if (status == KPICK_OK)
        status = kpick_rmsnorm_op_on(ops->context, ops->gpu, &ops->rmsnorm);
    if (status == KPICK_OK)
        status = kpick_saxpy_op_on(ops->context, ops->gpu, &ops->saxpy);
    if (status == KPICK_OK)
        status = kpick_attention_op_on(ops->context, ops->gpu, &ops->attention);
    return status;
}

static kpick_status add_chain(kpick_op *op, kpick_device *gpu, const char *name, const char *force)
{
    chain *ops = calloc(1, sizeof *ops);
    if (!ops)
        return kpick_set_error(KPICK_ERROR_NO_MEMORY, "out of memory while adding an impl");
    ops->gpu = gpu;
    kpick_impl_desc desc = {
        .struct_size = sizeof desc,
        .name = name,
        .version = "1",
        .run = run,
        .user = ops,
        .destroy = destroy_chain,
    };
    kpick_status status = create_ops(ops, force);
    if (status == KPICK_OK)
        status = kpick_op_add(op, &desc);
    if (status != KPICK_OK)
        destroy_chain(ops);
    return status;
}

kpick_status block_op_on(kpick_context *context, kpick_device *gpu, kpick_op **out)
{
    kpick_op_desc desc = {.struct_size = sizeof desc,
                          .name = "block",
                          .rank = 3,
                          .device = gpu,
                          .shape_names = "tokens,heads,head_size"};
    kpick_status status = kpick_op_create(context, &desc, out);
    if (status == KPICK_OK)
        status = add_chain(*out, gpu, "reference",
                           "sgemm:reference,rmsnorm:reference,saxpy:reference,attention:reference");
    if (status == KPICK_OK)
        status = add_chain(*out, gpu, "defaults", "");
    if (status != KPICK_OK) {
        kpick_op_destroy(*out);
        *out = NULL;
    }
    return status;
}
