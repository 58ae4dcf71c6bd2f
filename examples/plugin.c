/* Your own op, for `kpick tune --plugin`:
 *
 *     cc -shared -fPIC -O2 plugin.c $(pkg-config --cflags kpick) -o libplugin.so
 *     kpick tune --plugin libplugin.so --shape 300,2000
 *
 * The application must create the same op and impls to find these decisions in the cache. */
#include <errno.h>
#include <stdlib.h>

#include <kpick/suite.h>

/* Shape {rows, columns}. */
typedef struct {
    float *in, *out;
    float storage[];
} transpose_args;

/* In square tiles, whose side is the impl's `user`. */
static int transpose(void *args, const kpick_launch *launch)
{
    const transpose_args *matrix = args;
    int64_t rows = launch->shape[0], columns = launch->shape[1], side = *(int64_t *)launch->user;
    for (int64_t top = 0; top < rows; top += side)
        for (int64_t left = 0; left < columns; left += side)
            for (int64_t i = top; i < top + side && i < rows; i++)
                for (int64_t j = left; j < left + side && j < columns; j++)
                    matrix->out[j * rows + i] = matrix->in[i * columns + j];
    return 0;
}

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)user;
    out->data = ((transpose_args *)args)->out;
    out->columns = (size_t)(shape[0] * shape[1]);
    return index == 0;
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    (void)user;
    if (shape[0] < 1 || shape[0] > 32768 || shape[1] < 1 || shape[1] > 32768)
        return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "sizes go from 1 to 32768");
    size_t count = (size_t)(shape[0] * shape[1]);
    transpose_args *matrix = malloc(sizeof *matrix + 2 * count * sizeof(float));
    if (!matrix)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");
    matrix->in = matrix->storage;
    matrix->out = matrix->storage + count;
    for (size_t i = 0; i < count; i++)
        matrix->in[i] = (float)(i % 1009);
    *args = matrix;
    return 0;
}

static void free_args(void *args, void *user)
{
    (void)user;
    free(args);
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (kpick_device_describe(device)->arch != KPICK_ARCH_CPU)
        return kpick_set_error(KPICK_ERROR_ABSENT, "transpose has impls for the CPU only");
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, .name = "transpose", .rank = 2};
    kpick_status status = kpick_op_create(context, &desc, &op);

    static const char *const names[] = {"reference", "tiles_8", "tiles_64"};
    static int64_t sides[] = {32768, 8, 64};
    for (size_t i = 0; i < 3 && status == KPICK_OK; i++) {
        kpick_impl_desc impl = {sizeof impl, names[i], .run = transpose, .user = &sides[i]};
        status = kpick_op_add(op, &impl);
    }
    kpick_check check = {sizeof check, .reference = "reference", .output = describe_output};
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args, .free_args = free_args};
    kpick_case usual = {sizeof usual, op, .shape = (const int64_t[]){512, 512}};
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    return status ? status : kpick_suite_add_case(suite, &usual);
}
