/* OpenBLAS, BLIS and kpick's own sgemm as three impls of one op, so that each shape gets whichever
 * is fastest here. Then a stopwatch of our own compares that mix with each member. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <kpick/ops.h>

enum { MEMBERS = 3, ROUNDS = 15, MOST_FLOATS = 768 * 3072, ROW_MAJOR = 101, AS_STORED = 111 };

static const int64_t shapes[][3] = {{4, 4, 4},       {32, 32, 32},     {1, 3072, 768},
                                    {8, 768, 3072},  {100, 2304, 768}, {2048, 3, 512},
                                    {1000, 1000, 8}, {512, 512, 512}};

typedef void cblas_sgemm(int order, int a_form, int b_form, int m, int n, int k, float alpha,
                         const float *a, int lda, const float *b, int ldb, float beta, float *c,
                         int ldc);

static int run_blas(void *args, const kpick_launch *launch)
{
    const kpick_sgemm_args *p = args;
    cblas_sgemm *sgemm = *(cblas_sgemm **)launch->user;
    int m = (int)p->m, n = (int)p->n, k = (int)p->k;
    int lda = p->lda ? (int)p->lda : k, ldb = p->ldb ? (int)p->ldb : n;
    int ldc = p->ldc ? (int)p->ldc : n;
    float beta = p->flags & KPICK_SGEMM_ACCUMULATE ? 1.0F : 0.0F;
    sgemm(ROW_MAJOR, AS_STORED, AS_STORED, m, n, k, 1, p->a, lda, p->b, ldb, beta, p->c, ldc);
    return 0;
}

/* An impl may call another op: here, one that picks among kpick's own kernels. */
static int run_bundled(void *args, const kpick_launch *launch)
{
    return (int)kpick_call(launch->user, launch->shape, args);
}

static void require(kpick_status status)
{
    if (status != KPICK_OK) {
        fprintf(stderr, "blas_portfolio: %s\n", kpick_last_error());
        exit(1);
    }
}

/* Both libraries export cblas_sgemm, so each is opened on its own instead of linked. */
static void add_blas(kpick_op *op, const char *name, const char *file, cblas_sgemm **sgemm)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    *(void **)sgemm = library ? dlsym(library, "cblas_sgemm") : NULL;
    kpick_impl_desc impl = {sizeof impl, .name = name, .run = run_blas, .user = sgemm};
    if (*sgemm)
        require(kpick_op_add(op, &impl));
    else
        printf("%s is left out: %s\n", name, dlerror());
}

/* Microseconds a call, over a millisecond or more. With no member forced, the winner runs. */
static double time_calls(kpick_op *op, const char *member, const int64_t *shape, void *args)
{
    require(kpick_force(op, member));
    require(kpick_call(op, shape, args));
    struct timespec start, end;
    int64_t calls = 1 + 20000000 / (shape[0] * shape[1] * shape[2] + 2000);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int64_t i = 0; i < calls; i++)
        require(kpick_call(op, shape, args));
    clock_gettime(CLOCK_MONOTONIC, &end);
    double us =
        (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
    return us / (double)calls;
}

int main(void)
{
    static float a[MOST_FLOATS], b[MOST_FLOATS], c[MOST_FLOATS];
    for (int i = 0; i < MOST_FLOATS; i++)
        a[i] = b[i] = (float)(i % 7);

    kpick_context *context;
    kpick_op *bundled, *mix;
    cblas_sgemm *openblas, *blis;
    require(kpick_context_create(NULL, &context));
    require(kpick_sgemm_op(context, &bundled));
    require(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "mix", .rank = 3}, &mix));
    unsetenv("OPENBLAS_CORETYPE"); /* where these are preset, they can halve its speed */
    unsetenv("OPENBLAS_L2_SIZE");
    add_blas(mix, "OpenBLAS", "libopenblas.so.0", &openblas);
    add_blas(mix, "BLIS", "libblis.so.4", &blis);
    kpick_impl_desc own = {sizeof own, .name = "kpick", .run = run_bundled, .user = bundled};
    require(kpick_op_add(mix, &own));

    /* Past the last member kpick_op_impl_name gives NULL, which stands for the mix. */
    size_t members = kpick_op_impl_count(mix), shape_count = sizeof shapes / sizeof *shapes;
    printf("%-16s", "us for m, n, k");
    for (size_t i = 0; i <= members; i++)
        printf("%10s", i < members ? kpick_op_impl_name(mix, i) : "mix");
    double leads[MEMBERS] = {1, 1, 1};
    for (size_t s = 0; s < shape_count; s++) {
        const int64_t *shape = shapes[s];
        kpick_sgemm_args args = {sizeof args, shape[0], shape[1], shape[2], .a = a, .b = b, .c = c};
        require(kpick_tune(bundled, shape, &args)); /* the inner race first */
        require(kpick_tune(mix, shape, &args));

        double best[MEMBERS + 1] = {HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
        for (int round = 0; round < ROUNDS; round++)
            for (size_t i = 0; i <= members; i++)
                best[i] = fmin(best[i], time_calls(mix, kpick_op_impl_name(mix, i), shape, &args));
        printf("\n%4d %5d %5d", (int)args.m, (int)args.n, (int)args.k);
        for (size_t i = 0; i <= members; i++)
            printf("%10.2f", best[i]);
        printf("  picked %s", kpick_winner(mix, shape));
        for (size_t i = 0; i < members; i++)
            leads[i] *= pow(best[i] / best[members], 1 / (double)shape_count);
    }
    printf("\n%-16s", "the mix's lead");
    for (size_t i = 0; i < members; i++)
        printf("%9.2fx", leads[i]);
    printf("  (geometric mean; each time is the best of %d rounds)\n", ROUNDS);
    kpick_context_destroy(context);
    return 0;
}
