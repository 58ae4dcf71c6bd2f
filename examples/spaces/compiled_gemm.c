/* A space of matrix products, each written for one shape and compiled by `cc` at run time. Built
 * with -shared it is also a plugin:
 *
 *     kpick tune --plugin libcompiled_gemm.so --cache gemm.jsonl --evidence gemm.json
 *     kpick explain gemm.json
 *     KPICK_CACHE=gemm.jsonl ./compiled_gemm     # compiles the winner alone */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <kpick/space.h>
#include <kpick/suite.h>

/* Shape {m, n, k}: c = a * b, by rows. */
typedef struct {
    float *a, *b, *c;
    float storage[];
} gemm_args;

enum { ROWS, VECTORS, LANES, DEPTH, UNROLL, PARAMETERS };

static const kpick_parameter parameters[PARAMETERS] = {
    {"rows", (const int64_t[]){1, 2, 3, 4, 6, 8, 12, 16}, 8},
    {"vectors", (const int64_t[]){1, 2, 3, 4, 6}, 5},
    {"lanes", (const int64_t[]){4, 8, 16}, 3},
    {"depth", (const int64_t[]){16, 32, 64, 128, 256, 512}, 6},
    {"unroll", (const int64_t[]){1, 2, 4}, 3},
};

/* A tile of c stays in registers while DEPTH products are added to it. */
static const char source[] =
    "typedef float vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));\n"
    "#define PRAGMA(text) _Pragma(#text)\n"
    "#define UNROLLED(count) PRAGMA(GCC unroll count)\n"
    "#define EACH(i, count) UNROLLED(count) for (int i = 0; i < count; i++)\n"
    "void gemm(const float *restrict a, const float *restrict b, float *restrict c) {\n"
    "  for (long first = 0; first < K; first += DEPTH)\n"
    "    for (long j = 0; j < N; j += VECTORS * LANES)\n"
    "      for (long i = 0; i < M; i += ROWS) {\n"
    "        vector sums[ROWS][VECTORS];\n"
    "        EACH(r, ROWS) EACH(v, VECTORS)\n"
    "          sums[r][v] = first ? ((vector *)(c + (i + r) * N + j))[v] : (vector){0};\n"
    "        long end = first + DEPTH < K ? first + DEPTH : K;\n"
    "        UNROLLED(UNROLL) for (long p = first; p < end; p++)\n"
    "          EACH(r, ROWS) EACH(v, VECTORS)\n"
    "            sums[r][v] += a[(i + r) * K + p] * ((const vector *)(b + p * N + j))[v];\n"
    "        EACH(r, ROWS) EACH(v, VECTORS) ((vector *)(c + (i + r) * N + j))[v] = sums[r][v];\n"
    "      }\n"
    "}\n";

typedef struct {
    void *library;
    void (*gemm)(const float *a, const float *b, float *c);
} compiled;

static bool allows(const int64_t *point, const int64_t *shape, void *user)
{
    (void)user;
    return shape[0] % point[ROWS] == 0 && shape[1] % (point[VECTORS] * point[LANES]) == 0;
}

/* Gives NULL if it does not compile or load. */
static void *compile(const int64_t *point, const int64_t *shape)
{
    char path[] = "/tmp/gemm-XXXXXX", command[400];
    int file = mkstemp(path);
    if (file < 0)
        return NULL;
    close(file);
    snprintf(command, sizeof command,
             "cc -O2 -march=native -shared -fPIC -nostdlib -x c - -o %s -DM=%" PRId64
             " -DN=%" PRId64 " -DK=%" PRId64 " -DROWS=%" PRId64 " -DVECTORS=%" PRId64
             " -DLANES=%" PRId64 " -DDEPTH=%" PRId64 " -DUNROLL=%" PRId64,
             path, shape[0], shape[1], shape[2], point[ROWS], point[VECTORS], point[LANES],
             point[DEPTH], point[UNROLL]);
    /* NOLINTNEXTLINE(cert-env33-c): the command holds only numbers and a name from mkstemp */
    FILE *compiler = popen(command, "we");
    if (compiler)
        fputs(source, compiler);
    void *library = compiler && pclose(compiler) == 0 ? dlopen(path, RTLD_NOW) : NULL;
    unlink(path);
    return library;
}

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)user;
    compiled *made = malloc(sizeof *made);
    if (!made)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");
    made->library = compile(point, shape);
    if (!made->library) {
        free(made);
        return kpick_fail(KPICK_FAULT_IMPL, ENOEXEC, "cc did not build it");
    }
    *(void **)&made->gemm = dlsym(made->library, "gemm");
    *state = made;
    return 0;
}

static void release(void *state, void *user)
{
    (void)user;
    dlclose(((compiled *)state)->library);
    free(state);
}

static int run_compiled(void *args, const kpick_launch *launch)
{
    const gemm_args *product = args;
    ((const compiled *)launch->state)->gemm(product->a, product->b, product->c);
    return 0;
}

static int run_plain(void *args, const kpick_launch *launch)
{
    const gemm_args *product = args;
    int64_t m = launch->shape[0], n = launch->shape[1], k = launch->shape[2];
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++)
            product->c[i * n + j] = 0;
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++)
                product->c[i * n + j] += product->a[i * k + p] * product->b[p * n + j];
    }
    return 0;
}

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)user;
    *out = (kpick_output){((gemm_args *)args)->c, (size_t)shape[1], .rows = (size_t)shape[0]};
    return index == 0;
}

/* Small whole numbers, whose sums are exact in any order. */
static int make_args(const int64_t *shape, void *user, void **args)
{
    (void)user;
    for (int i = 0; i < 3; i++)
        if (shape[i] < 1 || shape[i] > 8192)
            return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "sizes go from 1 to 8192");
    size_t m = (size_t)shape[0], n = (size_t)shape[1], k = (size_t)shape[2];
    gemm_args *product = malloc(sizeof *product + (m * k + k * n + m * n) * sizeof(float));
    if (!product)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");
    product->a = product->storage;
    product->b = product->a + m * k;
    product->c = product->b + k * n;
    for (size_t i = 0; i < m * k + k * n; i++)
        product->storage[i] = (float)(i * i % 7) - 2;
    *args = product;
    return 0;
}

static void free_args(void *args, void *user)
{
    (void)user;
    free(args);
}

static const int64_t usual_shape[] = {192, 384, 512};

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (device && kpick_device_describe(device)->arch != KPICK_ARCH_CPU)
        return kpick_set_error(KPICK_ERROR_ABSENT, "this gemm is for the CPU only");
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, "gemm", .rank = 3, .shape_names = "m,n,k"};
    kpick_status status = kpick_op_create(context, &desc, &op);

    kpick_impl_desc plain = {sizeof plain, "plain", .run = run_plain};
    kpick_space_desc tiled = {sizeof tiled, "tiled", "1",     parameters,   PARAMETERS,
                              allows,       prepare, release, run_compiled, .max_points = 60};
    kpick_check check = {sizeof check, .reference = "plain", .output = describe_output};
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args, .free_args = free_args};
    kpick_case usual = {sizeof usual, op, .shape = usual_shape};
    status = status ? status : kpick_op_add(op, &plain);
    status = status ? status : kpick_op_add_space(op, &tiled);
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    return status ? status : kpick_suite_add_case(suite, &usual);
}

int main(void)
{
    kpick_context *context = NULL;
    kpick_suite *suite = NULL;
    kpick_decision *made = NULL;
    bool failed = kpick_context_create(NULL, &context) || kpick_suite_create(&suite) ||
                  kpick_plugin_init(context, NULL, suite) || kpick_suite_tune(suite, NULL, NULL) ||
                  kpick_decision_get(kpick_suite_op_at(suite, 0), usual_shape, &made);
    double flops = 2.0 * (double)(usual_shape[0] * usual_shape[1] * usual_shape[2]);
    if (failed)
        fprintf(stderr, "compiled_gemm: %s\n", kpick_last_error());
    else
        printf("%s (%s): %.1f GFLOP/s\n", made->winner, kpick_source_name(made->source),
               flops / made->estimate_ns);
    kpick_decision_destroy(made);
    kpick_suite_destroy(suite);
    kpick_context_destroy(context);
    return failed;
}
