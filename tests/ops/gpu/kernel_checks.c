/* What each kernel computes. */
#include <float.h>
#include <math.h>
#include <sys/mman.h>

#include "ops/gpu/checks.h"
#include "ops/gpu/mirror.h"

#define PACKED LAYOUT_PACKED_AT_END
#define PADDED LAYOUT_PADDED_AT_START

/* A real grid has rows, and groups to spare, only past 65,535 groups. With this set, small ones do.
 */
static bool folds_early;

int __real_gpu_launch(const gpu_kernel *kernel, void *stream, const uint32_t groups[3],
                      const void *parameters, size_t size);

int __wrap_gpu_launch(const gpu_kernel *kernel, void *stream, const uint32_t groups[3],
                      const void *parameters, size_t size)
{
    for (int i = 0; i < 3; i++)
        assert_in_range(groups[i], 1, 65535);
    uint32_t folded[3] = {2, groups[0] / 2 + 1, 1};
    return __real_gpu_launch(kernel, stream, folds_early ? folded : groups, parameters, size);
}

void check_sgemm(const op_on_device *on, matrix a, matrix b)
{
    matrix c = matrix_blank(a.rows, b.columns, a.layout);
    mirror da = mirror_create(on->device, &a), db = mirror_create(on->device, &b);
    mirror dc = mirror_create(on->device, &c);
    kpick_sgemm_args args = {sizeof args, a.rows,    b.columns, a.columns, a.ld, b.ld,
                             c.ld,        da.values, db.values, dc.values, 0,    NULL};
    assert_ok(kpick_call(on->op, (int64_t[]){args.m, args.n, args.k}, &args));
    mirror_fetch(&dc);
    sgemm_compare(&a, &b, &c);
    gpu_buffer_free(da.buffer);
    gpu_buffer_free(db.buffer);
    matrix_destroy(&a);
    matrix_destroy(&b);
    matrix_destroy(&c);
}

static void check_accumulation(const op_on_device *on, int64_t m, int64_t n, int64_t k)
{
    matrix a = matrix_random(m, k, PACKED, 1), b = matrix_random(k, n, PACKED, 2);
    matrix before = matrix_random(m, n, PADDED, 3), c = matrix_random(m, n, PADDED, 3);
    mirror da = mirror_create(on->device, &a), db = mirror_create(on->device, &b);
    mirror dc = mirror_create(on->device, &c);
    kpick_sgemm_args args = {
        sizeof args, m, n, k, 0, 0, c.ld, da.values, db.values, dc.values, KPICK_SGEMM_ACCUMULATE,
        NULL};
    assert_ok(kpick_call(on->op, (int64_t[]){m, n, k}, &args));
    mirror_fetch(&dc);
    sgemm_compare_sum(&a, &b, &before, &c);
    gpu_buffer_free(da.buffer);
    gpu_buffer_free(db.buffer);
    matrix_destroy(&a);
    matrix_destroy(&b);
    matrix_destroy(&before);
    matrix_destroy(&c);
}

void sgemm_kernels_are_correct(void **state)
{
    static const int64_t shapes[][3] = {{0, 0, 0},   {0, 5, 3},    {5, 0, 3},    {3, 5, 0},
                                        {1, 1, 1},   {2, 31, 15},  {32, 32, 16}, {33, 3, 17},
                                        {1, 131, 7}, {64, 64, 32}, {67, 65, 35}, {3, 2, 259}};
    op_on_device on = make_on_device(state, kpick_sgemm_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            int64_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
            check_sgemm(&on, matrix_random(m, k, PACKED, i), matrix_random(k, n, PADDED, ~i));
            check_sgemm(&on, matrix_random(m, k, PADDED, i), matrix_random(k, n, PACKED, ~i));
        }
        check_accumulation(&on, 5, 35, 17);
        check_accumulation(&on, 3, 5, 0);
        folds_early = true;
        check_sgemm(&on, matrix_random(66, 3, PADDED, 1), matrix_random(3, 70, PADDED, 2));
        folds_early = false;

        /* At the edges, where padding with zeros could turn an infinity into NaN. */
        matrix a = matrix_random(5, 19, PACKED, 1), b = matrix_random(19, 7, PACKED, 2);
        *matrix_at(&a, 4, 18) = *matrix_at(&b, 18, 6) = INFINITY;
        *matrix_at(&a, 1, 0) = NAN;
        *matrix_at(&a, 0, 2) = 0;
        *matrix_at(&b, 2, 3) = -INFINITY;
        check_sgemm(&on, a, b);
    }
    kpick_context_destroy(on.context);
}

void check_rmsnorm(const op_on_device *on, matrix x, double epsilon, bool in_place)
{
    matrix weight = matrix_random(1, x.columns, x.layout, 7);
    matrix y = matrix_blank(x.rows, x.columns, in_place ? x.layout : PADDED);
    for (int64_t i = 0; in_place && i < x.rows; i++)
        memcpy(matrix_at(&y, i, 0), matrix_at(&x, i, 0), x.columns * sizeof(float));
    mirror dx = mirror_create(on->device, &x), dweight = mirror_create(on->device, &weight);
    mirror dy = mirror_create(on->device, &y);
    kpick_rmsnorm_args args = {sizeof args,    x.rows,    x.columns,
                               x.ld,           y.ld,      in_place ? dy.values : dx.values,
                               dweight.values, dy.values, epsilon};
    assert_ok(kpick_call(on->op, (int64_t[]){args.rows, args.width}, &args));
    mirror_fetch(&dy);
    rmsnorm_compare(&x, &weight, &y, epsilon ? epsilon : 1e-5);
    gpu_buffer_free(dx.buffer);
    gpu_buffer_free(dweight.buffer);
    matrix_destroy(&x);
    matrix_destroy(&weight);
    matrix_destroy(&y);
}

void rmsnorm_kernels_are_correct(void **state)
{
    static const int64_t shapes[][2] = {{0, 5},  {3, 0},   {1, 1},   {2, 3},
                                        {2, 64}, {5, 257}, {2, 768}, {1, 5003}};
    op_on_device on = make_on_device(state, kpick_rmsnorm_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            int64_t rows = shapes[i][0], width = shapes[i][1];
            check_rmsnorm(&on, matrix_random(rows, width, PACKED, i), 0, false);
            check_rmsnorm(&on, matrix_random(rows, width, PADDED, i), 0.25, true);
        }
        /* Enough rows for a second group. */
        bool is_reference = impl == 0;
        folds_early = true;
        check_rmsnorm(&on, matrix_random(is_reference ? 131 : 3, 5, PADDED, 1), 0, true);
        folds_early = false;
        check_rmsnorm(&on, rmsnorm_extremes(), 0, false);
        check_rmsnorm(&on, rmsnorm_extremes(), DBL_MIN, true);

        /* An epsilon beyond a float. */
        matrix huge = matrix_random(1, 9, PACKED, 1);
        for (int64_t j = 0; j < huge.columns; j++)
            huge.values[j] *= 1e30F;
        check_rmsnorm(&on, huge, 1e60, false);
    }
    kpick_context_destroy(on.context);
}

static void check_saxpy(const op_on_device *on, int64_t n, layout of_x, layout of_y, bool x_is_y)
{
    matrix x = matrix_random(1, n, of_x, x_is_y ? 2 : 1);
    matrix y = matrix_random(1, n, of_y, 2), before = matrix_random(1, n, of_y, 2);
    mirror dx = mirror_create(on->device, &x), dy = mirror_create(on->device, &y);
    kpick_saxpy_args args = {sizeof args, n, x_is_y ? dy.values : dx.values, dy.values, -1.7F, 0};
    assert_ok(kpick_call(on->op, &n, &args));
    mirror_fetch(&dy);
    saxpy_compare(args.alpha, &x, &before, &y);
    gpu_buffer_free(dx.buffer);
    matrix_destroy(&x);
    matrix_destroy(&y);
    matrix_destroy(&before);
}

void saxpy_kernels_are_correct(void **state)
{
    static const int64_t lengths[] = {0, 1, 3, 4, 66, 255, 512, 513, 1543};
    op_on_device on = make_on_device(state, kpick_saxpy_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        /* A padded vector is aligned, and a packed one is if its length is a multiple of 4. */
        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            check_saxpy(&on, lengths[i], PADDED, PADDED, false);
            check_saxpy(&on, lengths[i], PACKED, PADDED, false);
            check_saxpy(&on, lengths[i], PADDED, PACKED, false);
            check_saxpy(&on, lengths[i], PADDED, PADDED, true);
        }
        folds_early = true;
        check_saxpy(&on, 2001, PADDED, PADDED, false);
        folds_early = false;
    }
    kpick_context_destroy(on.context);
}

static void call_attention(const attention_case *made, const void *user)
{
    const op_on_device *on = user;
    mirror q = mirror_create(on->device, &made->q), k = mirror_create(on->device, &made->k);
    mirror v = mirror_create(on->device, &made->v), o = mirror_create(on->device, &made->o);
    kpick_attention_args args = made->args;
    args.q = q.values;
    args.k = k.values;
    args.v = v.values;
    args.o = o.values;
    assert_ok(kpick_call(on->op, made->shape, &args));
    mirror_fetch(&o);
    gpu_buffer_free(q.buffer);
    gpu_buffer_free(k.buffer);
    gpu_buffer_free(v.buffer);
}

void check_attention(const op_on_device *on, const int64_t shape[5])
{
    attention_case made = attention_case_create(shape, 0, 1);
    call_attention(&made, on);
    attention_case_finish(&made);
}

void attention_kernels_are_correct(void **state)
{
    op_on_device on = make_on_device(state, kpick_attention_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        attention_check_cases(call_attention, &on);
        folds_early = true;
        check_attention(&on, (int64_t[]){3, 5, 4, 3, 1});
        folds_early = false;
    }
    kpick_context_destroy(on.context);
}

/* The reference takes 2 rows in a group. */
void a_long_grid_is_folded(void **state)
{
    op_on_device on = make_on_device(state, kpick_sgemm_op_on);
    assert_true(force_impl(&on, 0));
    check_sgemm(&on, matrix_random(2 * 65536 + 1, 1, PACKED, 1), matrix_random(1, 1, PACKED, 2));
    kpick_context_destroy(on.context);
}

/* Three columns of two rows, in pages that are otherwise inaccessible. */
static matrix far_rows(char *reserved, int64_t ld, int64_t place)
{
    matrix m = {(float *)reserved + 3 * place, 2, 3, ld, ld, .layout = PADDED};
    for (int64_t i = 0; i < m.rows; i++) {
        assert_int_equal(mprotect(reserved + i * ld * sizeof(float), 1, PROT_READ | PROT_WRITE), 0);
        for (int64_t j = 0; j < m.columns; j++)
            *matrix_at(&m, i, j) = (float)(1 + place + 5 * i - j);
    }
    return m;
}

void rows_may_be_gigabytes_apart(void **state)
{
    op_on_device sgemm = make_on_device(state, kpick_sgemm_op_on);
    op_on_device rmsnorm = make_on_device(state, kpick_rmsnorm_op_on);
    int64_t ld = INT64_C(7) << 30; /* bits in both words */
    size_t bytes = (ld + 16) * sizeof(float);
    char *reserved = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(reserved, MAP_FAILED);
    matrix a = far_rows(reserved, ld, 0), b = far_rows(reserved, ld, 1);

    for (size_t impl = 0; force_impl(&rmsnorm, impl); impl++) {
        matrix y = far_rows(reserved, ld, 2);
        kpick_rmsnorm_args args = {sizeof args, 2, 3, ld, ld, a.values, b.values, y.values, 1};
        assert_ok(kpick_call(rmsnorm.op, (int64_t[]){2, 3}, &args));
        assert_ok(kpick_device_wait(rmsnorm.device, NULL, 0));
        rmsnorm_compare(&a, &b, &y, 1);
    }
    a.columns = 2;
    for (size_t impl = 0; force_impl(&sgemm, impl); impl++) {
        matrix c = far_rows(reserved, ld, 2);
        kpick_sgemm_args args = {sizeof args, 2,        3,        2,        ld, ld,
                                 ld,          a.values, b.values, c.values, 0,  NULL};
        assert_ok(kpick_call(sgemm.op, (int64_t[]){2, 3, 2}, &args));
        assert_ok(kpick_device_wait(sgemm.device, NULL, 0));
        sgemm_compare(&a, &b, &c);
    }
    munmap(reserved, bytes);
    kpick_context_destroy(sgemm.context);
    kpick_context_destroy(rmsnorm.context);
}
