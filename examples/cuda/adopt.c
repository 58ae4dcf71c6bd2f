/* Races two ways to copy the rows of a matrix, on this program's own CUDA stream. */
#include <stdio.h>

#include <cuda_runtime_api.h>
#include <kpick/cuda.h>

enum { ROWS = 64, ROW_BYTES = 4096, PITCH = 8192, NO_GPU = 77 };

typedef struct {
    char *to;
    const char *from;
} copy_args;

static int copy_at_once(void *args, const kpick_launch *launch)
{
    const copy_args *copy = args;
    return (int)cudaMemcpy2DAsync(copy->to, PITCH, copy->from, PITCH, ROW_BYTES,
                                  (size_t)launch->shape[0], cudaMemcpyDeviceToDevice,
                                  launch->stream);
}

static int copy_row_by_row(void *args, const kpick_launch *launch)
{
    const copy_args *copy = args;
    cudaError_t code = cudaSuccess;
    for (int64_t row = 0; row < launch->shape[0] && code == cudaSuccess; row++)
        code = cudaMemcpyAsync(copy->to + row * PITCH, copy->from + row * PITCH, ROW_BYTES,
                               cudaMemcpyDeviceToDevice, launch->stream);
    return (int)code;
}

static kpick_status race(kpick_context *context, kpick_device *device, copy_args *args)
{
    const kpick_op_desc desc = {sizeof desc, "copy_rows", .rank = 1, .device = device};
    const kpick_impl_desc at_once = {sizeof at_once, "at_once", .run = copy_at_once};
    const kpick_impl_desc row_by_row = {sizeof row_by_row, "row_by_row", .run = copy_row_by_row};
    kpick_op *op;
    kpick_status status = kpick_op_create(context, &desc, &op);
    if (status == KPICK_OK)
        status = kpick_op_add(op, &row_by_row);
    if (status == KPICK_OK)
        status = kpick_op_add(op, &at_once);

    /* Each call does the copy once, and returns without waiting. The first few are also trials. */
    const int64_t shape[] = {ROWS};
    for (int step = 0; step < 1000 && status == KPICK_OK; step++)
        status = kpick_call(op, shape, args);
    if (status == KPICK_OK)
        status = kpick_device_wait(device, NULL, 0);
    if (status == KPICK_OK) {
        const char *winner = kpick_winner(op, shape);
        printf("%s: %s\n", kpick_device_describe(device)->name, winner ? winner : "still racing");
    }
    return status;
}

int main(void)
{
    int devices = 0;
    cudaError_t code = cudaGetDeviceCount(&devices);
    if (code != cudaSuccess || devices == 0) {
        fprintf(stderr, "no CUDA device: %s\n", cudaGetErrorName(code));
        return NO_GPU;
    }
    const size_t matrix_bytes = (size_t)ROWS * PITCH;
    cudaStream_t stream;
    void *memory;
    if (cudaStreamCreate(&stream) != cudaSuccess ||
        cudaMalloc(&memory, 2 * matrix_bytes) != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorName(cudaGetLastError()));
        return 1;
    }

    const kpick_cuda_handles handles = {sizeof handles, .stream = stream};
    kpick_device *device;
    kpick_context *context = NULL;
    kpick_status status = kpick_cuda_adopt(&handles, &device);
    if (status == KPICK_OK)
        status = kpick_context_create(NULL, &context);
    if (status == KPICK_OK)
        status = race(context, device, &(copy_args){memory, (char *)memory + matrix_bytes});
    if (status != KPICK_OK)
        fprintf(stderr, "%s\n", kpick_last_error());

    /* The stream must outlive the device and its ops. */
    kpick_context_destroy(context);
    kpick_device_close(device);
    return cudaFree(memory) != cudaSuccess || cudaStreamDestroy(stream) != cudaSuccess ||
           status != KPICK_OK;
}
