/* The engine's products on OpenBLAS, as a careful user would write them: sgemv for one row. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "engine/gpt2.h"
#include "engine/require.h"
#include "engine/serve.h"
#include "support/blas.h"

enum { ROWS = BLAS_ROW_MAJOR, PLAIN = BLAS_AS_STORED, TURNED = BLAS_TRANSPOSED };

static blas peer;
static float *scores;

void products_start(gpt2 *model, uint32_t threads)
{
    char count[16];
    snprintf(count, sizeof count, "%u", threads);
    setenv("OPENBLAS_NUM_THREADS", count, 1);
    void *library = dlopen(getenv("KPICK_BENCH_OPENBLAS"), RTLD_NOW);
    REQUIRE(library, "%s", dlerror());
    const char *(*version)(void);
    *(void **)&version = dlsym(library, "openblas_get_config");
    *(void **)&peer.sgemm = dlsym(library, "cblas_sgemm");
    *(void **)&peer.sgemv = dlsym(library, "cblas_sgemv");
    products_version = version();
    scores = allocate((size_t)(model->most_tokens * model->most_tokens) * sizeof *scores);
}

void products_end(gpt2 *model)
{
    (void)model;
    free(scores);
}

/* C = alpha A B + beta C. */
static void multiply(int m, int n, int k, float alpha, const float *a, int lda, const float *b,
                     int ldb, bool transposed, float beta, float *c, int ldc)
{
    if (m > 1)
        peer.sgemm(ROWS, PLAIN, transposed ? TURNED : PLAIN, m, n, k, alpha, a, lda, b, ldb, beta,
                   c, ldc);
    else if (transposed)
        peer.sgemv(ROWS, PLAIN, n, k, alpha, b, ldb, a, 1, beta, c, 1);
    else
        peer.sgemv(ROWS, TURNED, k, n, alpha, b, ldb, a, 1, beta, c, 1);
}

void project(gpt2 *model, projection *by, const float *x, int64_t rows, float *y, bool adds)
{
    (void)model;
    int n = (int)by->outputs, k = (int)by->inputs;
    for (int64_t i = 0; by->bias && i < rows; i++)
        for (int j = 0; j < n; j++)
            y[i * n + j] = (adds ? y[i * n + j] : 0) + by->bias[j];
    multiply((int)rows, n, k, 1, x, k, by->weights, by->transposed ? k : n, by->transposed,
             by->bias ? 1 : 0, y, n);
}

VECTORISED static void softmax(float *row, int seen, int keys)
{
    float highest = row[0], total = 0;
    for (int j = 0; j < seen; j++)
        highest = fmaxf(highest, row[j]);
    for (int j = 0; j < seen; j++) {
        row[j] = expf(fmaxf(row[j] - highest, -60));
        total += row[j];
    }
    for (int j = 0; j < seen; j++)
        row[j] /= total;
    memset(row + seen, 0, (size_t)(keys - seen) * sizeof *row);
}

void attend(gpt2 *model, const layer *in, int64_t rows, float *out)
{
    int width = (int)model->width, stride = 3 * width, size = width / (int)model->heads;
    int keys = (int)model->length, m = (int)rows;
    for (ptrdiff_t column = 0; column < width; column += size) {
        const float *q = in->cache + (keys - rows) * stride + column,
                    *k = in->cache + width + column;
        multiply(m, keys, size, 1 / sqrtf((float)size), q, stride, k, stride, true, 0, scores,
                 keys);
        for (int i = 0; i < m; i++)
            softmax(scores + (ptrdiff_t)i * keys, keys - m + i + 1, keys);
        multiply(m, size, keys, 1, scores, keys, k + width, stride, false, 0, out + column, width);
    }
}
