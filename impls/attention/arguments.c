#include "attention/attention.h"

#include <string.h>

#include "common/arguments.h"

#define WIDTH "heads * head_size"

static const char *matrices_fault(const kpick_attention_args *args)
{
    int64_t queries = args->queries, keys = args->keys, width;
    if (__builtin_mul_overflow(args->heads, args->head_size, &width))
        return WIDTH " is larger than the address space";
    const char *fault =
        matrix_fault(args->q, queries, width, args->ldq, MATRIX_FAULTS("q", "ldq", WIDTH));
    if (!fault)
        fault = matrix_fault(args->k, keys, width, args->ldk, MATRIX_FAULTS("k", "ldk", WIDTH));
    if (!fault)
        fault = matrix_fault(args->v, keys, width, args->ldv, MATRIX_FAULTS("v", "ldv", WIDTH));
    if (!fault)
        fault = matrix_fault(args->o, queries, width, args->ldo, MATRIX_FAULTS("o", "ldo", WIDTH));
    return fault;
}

const char *attention_fault(const kpick_attention_args *args, const int64_t *shape)
{
    const char *fault = struct_fault(args, sizeof *args);
    if (fault)
        return fault;
    if (args->heads < 0 || args->queries < 0 || args->keys < 0 || args->head_size < 0)
        return "heads, queries, keys or head_size is negative";
    if (args->causal > 1)
        return "causal is neither 0 nor 1";
    if (args->heads != shape[0] || args->queries != shape[1] || args->keys != shape[2] ||
        args->head_size != shape[3] || args->causal != shape[4])
        return "heads, queries, keys, head_size or causal differs from the shape";
    return isfinite(args->scale) ? matrices_fault(args) : "scale is not finite";
}

static size_t queries_without_keys(const kpick_attention_args *args)
{
    if (args->keys == 0)
        return (size_t)args->queries;
    return args->causal && args->queries > args->keys ? (size_t)(args->queries - args->keys) : 0;
}

int attention_run(const kpick_attention_args *args, const kpick_launch *launch,
                  attention_kernel *kernel)
{
    const char *fault = attention_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    int64_t width = args->heads * args->head_size;
    if (width == 0)
        return 0;
    size_t keyless = queries_without_keys(args);
    attention_problem problem = {
        .heads = (size_t)args->heads,
        .queries = (size_t)args->queries - keyless,
        .keys = (size_t)args->keys,
        .head_size = (size_t)args->head_size,
        .ldq = (size_t)leading_dimension(args->ldq, width),
        .ldk = (size_t)leading_dimension(args->ldk, width),
        .ldv = (size_t)leading_dimension(args->ldv, width),
        .ldo = (size_t)leading_dimension(args->ldo, width),
        .k = args->k,
        .v = args->v,
        .scale = attention_scale(args),
        .causal = args->causal,
    };
    for (size_t query = 0; query < keyless; query++)
        memset(args->o + query * problem.ldo, 0, (size_t)width * sizeof(float));
    if (problem.queries) {
        problem.q = args->q + keyless * problem.ldq;
        problem.o = args->o + keyless * problem.ldo;
        kernel(&problem, launch->user);
    }
    return 0;
}
