/* A plugin whose points NVRTC compiles. It needs no CUDA header, and finds libnvrtc at run time.
 *
 *     kpick tune --plugin libnvrtc_blur.so --arch cuda --shape 4096,4096 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <kpick/cuda.h>
#include <kpick/suite.h>

#include "blur.h"

/* The kernel of blur.comp. */
static const char source[] =
    "struct image { float *pixels; unsigned width, height; };\n"
    "extern \"C\" __global__ void __launch_bounds__(group_x * group_y)\n"
    "blur(image on) {\n"
    "  float *pixels = on.pixels;\n"
    "  unsigned width = on.width, height = on.height;\n"
    "  unsigned left = blockIdx.x * group_x * tile_x;\n"
    "  #pragma unroll\n"
    "  for (unsigned j = 0; j < tile_y; j++)\n"
    "    #pragma unroll\n"
    "    for (unsigned i = 0; i < tile_x; i++) {\n"
    "      unsigned x = left + (strided ? i * group_x + threadIdx.x : threadIdx.x * tile_x + i);\n"
    "      unsigned y = (blockIdx.y * group_y + threadIdx.y) * tile_y + j;\n"
    "      if (x >= width || y >= height) continue;\n"
    "      float sum = 0;\n"
    "      for (unsigned row = 0; row < 5; row++)\n"
    "        for (unsigned column = 0; column < 5; column++)\n"
    "          sum += __ldg(pixels + (y + row) * (width + 4) + x + column);\n"
    "      pixels[(width + 4) * (height + 4) + y * width + x] = sum / 25;\n"
    "    }\n"
    "}\n";

static struct {
    int (*create)(void **program, const char *text, const char *name, int headers, const char **,
                  const char **);
    int (*compile)(void *program, int count, const char *const *options);
    int (*size)(void *program, size_t *bytes);
    int (*code)(void *program, char *ptx);
    int (*destroy)(void **program);
} nvrtc;

static struct {
    int (*load)(void **module, const void *ptx);
    int (*find)(void **function, void *module, const char *name);
    int (*unload)(void *module);
    int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned shared_bytes, void *stream, void **arguments, void **extra);
    int (*push)(void *context);
    int (*pop)(void **context);
    int (*allocate)(void **address, size_t bytes);
    int (*free)(void *address);
    int (*write)(void *to, const void *from, size_t bytes);
    int (*read)(void *to, const void *from, size_t bytes);
    int (*wait)(void *stream);
    void *context;
} cuda;

typedef struct {
    void *module, *function;
    const int64_t *point;
} variant;

/* ---- A point ------------------------------------------------------------------------------- */

/* PTX, which the driver finishes for whatever GPU there is, for free(). NULL on failure. */
static char *compile(const int64_t *point)
{
    char texts[BLUR_PARAMETERS][48];
    const char *options[BLUR_PARAMETERS];
    for (int i = 0; i < BLUR_PARAMETERS; i++) {
        snprintf(texts[i], sizeof texts[i], "-D%s=%" PRId64, blur_parameters[i].name, point[i]);
        options[i] = texts[i];
    }
    void *program;
    size_t bytes;
    if (nvrtc.create(&program, source, "blur.cu", 0, NULL, NULL) != 0)
        return NULL;
    bool is_compiled =
        !nvrtc.compile(program, BLUR_PARAMETERS, options) && !nvrtc.size(program, &bytes);
    char *ptx = is_compiled ? calloc(bytes, 1) : NULL;
    if (ptx)
        nvrtc.code(program, ptx);
    nvrtc.destroy(&program);
    return ptx;
}

static void release(void *state, void *user)
{
    (void)user;
    variant *built = state;
    if (built && built->module)
        cuda.unload(built->module);
    free(built);
}

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    char *ptx = compile(point);
    if (!ptx)
        return kpick_fail(KPICK_FAULT_IMPL, ENOEXEC, "NVRTC did not compile it");
    variant *made = calloc(1, sizeof *made);
    int code = made ? cuda.load(&made->module, ptx) : ENOMEM;
    code = code ? code : cuda.find(&made->function, made->module, "blur");
    free(ptx);
    if (code != 0) {
        release(made, user);
        return code;
    }
    made->point = point;
    *state = made;
    return 0;
}

static int prepare_plain(const int64_t *shape, void *user, void **state)
{
    return prepare(blur_plain_point, shape, user, state);
}

/* The arguments are the pixels' address on the device. */
static int run(void *args, const kpick_launch *launch)
{
    const variant *built = launch->state;
    const int64_t *point = built->point, *shape = launch->shape;
    struct {
        void *pixels;
        unsigned width, height;
    } image = {args, (unsigned)shape[0], (unsigned)shape[1]};
    return cuda.launch(built->function, blur_groups(point, shape, 0), blur_groups(point, shape, 1),
                       1, (unsigned)point[GROUP_X], (unsigned)point[GROUP_Y], 1, 0, launch->stream,
                       (void *[]){&image}, NULL);
}

/* ---- Arguments ----------------------------------------------------------------------------- */

/* A copy to the device may return before it is done. */
static int copy(void *to, const void *from, size_t bytes, bool to_output, void *user)
{
    (void)user;
    int code = cuda.push(cuda.context);
    if (code != 0)
        return code;
    code = (to_output ? cuda.write : cuda.read)(to, from, bytes);
    code = code ? code : cuda.wait(NULL);
    cuda.pop(&(void *){NULL});
    return code;
}

static void free_args(void *args, void *user)
{
    (void)user;
    if (!args || cuda.push(cuda.context) != 0)
        return;
    cuda.free(args);
    cuda.pop(&(void *){NULL});
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    if (!blur_takes(shape))
        return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "sizes go from 1 to 4096");
    size_t count = blur_inputs(shape);
    float *pixels = malloc(count * sizeof *pixels);
    for (size_t i = 0; pixels && i < count; i++)
        pixels[i] = (float)(i * i % 251);
    *args = NULL;
    int code = pixels ? cuda.push(cuda.context) : ENOMEM;
    if (code == 0) {
        code = cuda.allocate(args, blur_bytes(shape));
        cuda.pop(&(void *){NULL});
    }
    code = code ? code : copy(*args, pixels, count * sizeof *pixels, true, user);
    free(pixels);
    if (code != 0)
        free_args(*args, user);
    return code ? kpick_fail(KPICK_FAULT_TRANSIENT, code, "there is no room for the image") : 0;
}

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)user;
    *out = (kpick_output){(float *)args + blur_inputs(shape),
                          .columns = (size_t)(shape[0] * shape[1])};
    return index == 0;
}

/* ---- The plugin ---------------------------------------------------------------------------- */

#define FROM_NVRTC(field, name) (*(void **)&nvrtc.field = dlsym(library, name))
#define FROM_DRIVER(field, name)                                                                   \
    (cuda.field = (__typeof__(cuda.field))kpick_device_function(gpu, name))

static kpick_status find_functions(kpick_device *gpu)
{
    kpick_cuda_handles handles = {.struct_size = sizeof handles};
    if (kpick_cuda_handles_of(gpu, &handles) != KPICK_OK)
        return kpick_set_error(KPICK_ERROR_ABSENT, "this blur is for CUDA only");
    cuda.context = handles.context;
    void *library = dlopen("libnvrtc.so.13", RTLD_NOW);
    library = library ? library : dlopen("libnvrtc.so.12", RTLD_NOW);
    bool has_all =
        library && FROM_NVRTC(create, "nvrtcCreateProgram") &&
        FROM_NVRTC(compile, "nvrtcCompileProgram") && FROM_NVRTC(size, "nvrtcGetPTXSize") &&
        FROM_NVRTC(code, "nvrtcGetPTX") && FROM_NVRTC(destroy, "nvrtcDestroyProgram") &&
        FROM_DRIVER(load, "cuModuleLoadData") && FROM_DRIVER(find, "cuModuleGetFunction") &&
        FROM_DRIVER(unload, "cuModuleUnload") && FROM_DRIVER(launch, "cuLaunchKernel") &&
        FROM_DRIVER(push, "cuCtxPushCurrent_v2") && FROM_DRIVER(pop, "cuCtxPopCurrent_v2") &&
        FROM_DRIVER(allocate, "cuMemAlloc_v2") && FROM_DRIVER(free, "cuMemFree_v2") &&
        FROM_DRIVER(write, "cuMemcpyHtoD_v2") && FROM_DRIVER(read, "cuMemcpyDtoH_v2") &&
        FROM_DRIVER(wait, "cuStreamSynchronize");
    return has_all ? KPICK_OK
                   : kpick_set_error(KPICK_ERROR_ABSENT,
                                     "libnvrtc.so.12 or .13 is not on the library path");
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    static uint32_t most_threads = 1024;
    kpick_op *op = NULL;
    kpick_op_desc desc = {sizeof desc, "blur", .rank = 2, .device = device,
                          .shape_names = "width,height"};
    kpick_status status = find_functions(device);
    status = status ? status : kpick_op_create(context, &desc, &op);

    kpick_space_desc tiled = {
        sizeof tiled, "tiled", "1", blur_parameters, BLUR_PARAMETERS, blur_allows,
        prepare,      release, run, &most_threads,   .max_points = 40};
    kpick_impl_desc plain = {sizeof plain, "plain", .run = run, .prepare = prepare_plain,
                             .release = release};
    kpick_check check = {sizeof check, .reference = "plain", .output = describe_output,
                         .copy = copy};
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args, .free_args = free_args};
    kpick_case usual = {sizeof usual, op, .shape = (const int64_t[]){1000, 600}};
    status = status ? status : kpick_op_add_space(op, &tiled);
    status = status ? status : kpick_op_add(op, &plain);
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    return status ? status : kpick_suite_add_case(suite, &usual);
}
