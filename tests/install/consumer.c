/* Multiplies two small matrices through an installed kpick. */
#include <kpick/ops.h>
#include <stdio.h>

int main(void)
{
    const float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
    float c[4] = {0};
    const int64_t shape[] = {2, 2, 2};
    kpick_sgemm_args args = {sizeof args, .m = 2, .n = 2, .k = 2, .a = a, .b = b, .c = c};
    kpick_context *context = NULL;
    kpick_op *sgemm = NULL;
    if (kpick_context_create(NULL, &context) || kpick_sgemm_op(context, &sgemm) ||
        kpick_ops_add_threaded(sgemm, 2) || kpick_tune(sgemm, shape, &args) ||
        kpick_call(sgemm, shape, &args)) {
        fprintf(stderr, "%s\n", kpick_last_error());
        return 1;
    }
    kpick_context_destroy(context);
    return c[0] == 19 && c[1] == 22 && c[2] == 43 && c[3] == 50 ? 0 : 1;
}
