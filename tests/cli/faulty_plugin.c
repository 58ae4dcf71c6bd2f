/* A plugin with the op "fill", and the cases {1}, {2} and {3}. $KPICK_TEST_FAULT says where and how
 * to go wrong, as in "impl:crash". Hooks that get a shape go wrong on {2} alone. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <kpick/suite.h>

#include "drivers/simulated.h"

enum { ILLEGAL_ADDRESS = 700 };

static const simulated_driver *driver;

/* How to go wrong here, or "". */
static const char *fault_in(const char *place)
{
    const char *fault = getenv("KPICK_TEST_FAULT");
    size_t length = strlen(place);
    return fault && strncmp(fault, place, length) == 0 && fault[length] == ':' ? fault + length + 1
                                                                               : "";
}

/* Gives the code for a hook to return. */
static int misbehave(const char *how)
{
    if (strcmp(how, "crash") == 0) {
        /* Past any sanitizer's handler. */
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "exit") == 0)
        exit(0);
    if (strcmp(how, "hang") == 0) {
        close(creat("hanging", 0600));
        for (;;)
            pause();
    }
    if (strcmp(how, "print") == 0)
        puts("a plugin's chatter");
    return strcmp(how, "fail") == 0 ? kpick_fail(KPICK_FAULT_IMPL, 5, "no \033[31mluck") : 0;
}

static int run_fast(void *args, const kpick_launch *launch)
{
    *(float *)args = (float)launch->shape[0];
    return 0;
}

static int run_slow(void *args, const kpick_launch *launch)
{
    usleep(1000);
    return run_fast(args, launch);
}

static int run_reference(void *args, const kpick_launch *launch)
{
    run_slow(args, launch);
    return launch->shape[0] == 2 ? misbehave(fault_in("reference")) : 0;
}

static int run_faulty(void *args, const kpick_launch *launch)
{
    static int runs;
    if (launch->shape[0] != 2)
        return run_slow(args, launch);
    /* A first run that overslept would be its last. */
    (*fault_in("later run") ? run_fast : run_slow)(args, launch);
    if (strcmp(fault_in("impl"), "wrong") == 0)
        *(float *)args += 1;
    return misbehave(fault_in(runs++ ? "later run" : "impl"));
}

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){.data = args, .columns = 1};
    return index == 0;
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    static float output;
    *args = &output;
    *(int64_t *)user = shape[0];
    return shape[0] == 2 ? misbehave(fault_in("make_args")) : 0;
}

static void free_args(void *args, void *user)
{
    (void)args;
    if (*(int64_t *)user == 2)
        misbehave(fault_in("free_args"));
}

static void boast(const int64_t *shape, void *user, double *flops, double *bytes)
{
    (void)shape, (void)user;
    *flops = *bytes = 1e18;
}

static int prepare(const int64_t *shape, void *user, void **state)
{
    *state = shape[0] == 2 ? user : NULL;
    return 0;
}

static void release(void *state, void *user)
{
    (void)user;
    if (state)
        misbehave(fault_in("release"));
}

static kpick_status add_impl(kpick_op *op, const char *name,
                             int (*run)(void *args, const kpick_launch *launch))
{
    kpick_impl_desc desc = {sizeof desc, name, .run = run, .user = op};
    if (run == run_faulty && *fault_in("release")) {
        desc.prepare = prepare;
        desc.release = release;
    }
    return kpick_op_add(op, &desc);
}

static kpick_status add_host_impls(kpick_op *op)
{
    kpick_check check = {sizeof check, "reference", .output = describe_output};
    kpick_status status = add_impl(op, "reference", run_reference);
    status = status ? status : add_impl(op, "faulty", run_faulty);
    status = status ? status : add_impl(op, "fast", run_fast);
    return status ? status : kpick_op_set_check(op, &check);
}

static int launch_kernel(void *args, const kpick_launch *launch)
{
    (void)args;
    static bool has_started;
    if (!has_started && strcmp(launch->user, "slow") == 0 &&
        strcmp(fault_in("kernel"), "slow start") == 0) {
        has_started = true;
        driver->define_kernel(&(simulated_kernel){.name = "first", .cost_ns = 50000000});
        return driver->launch("first", launch->stream);
    }
    bool is_spared = strcmp(launch->user, "faulty") == 0 && launch->shape[0] != 2;
    return driver->launch(is_spared ? "slow" : launch->user, launch->stream);
}

/* For the simulated CUDA driver. */
static kpick_status add_kernels(kpick_op *op)
{
    driver = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "simulated_control");
    bool hangs = strcmp(fault_in("kernel"), "hang") == 0;
    const simulated_kernel kernels[] = {
        {.name = "slow", .cost_ns = 900000},
        {.name = "faulty",
         .cost_ns = hangs ? SIMULATED_NEVER : 1000,
         .fault = hangs ? 0 : ILLEGAL_ADDRESS},
        {.name = "fast", .cost_ns = 100000},
    };
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < 3 && status == KPICK_OK; i++) {
        driver->define_kernel(&kernels[i]);
        kpick_impl_desc impl = {sizeof impl, kernels[i].name, .run = launch_kernel,
                                .user = (void *)kernels[i].name};
        status = kpick_op_add(op, &impl);
    }
    return status;
}

/* Only to be listed. */
static kpick_status add_oddly_named_ops(kpick_context *context, kpick_suite *suite)
{
    static const kpick_op_desc descs[] = {
        {sizeof *descs, "a \"b\"; #\u00E9\u754C\U0001F600", .rank = 1},
        {sizeof *descs, "3x3", .rank = 2},
        {sizeof *descs, "conv(1)|x", .rank = 2},
        {sizeof *descs, "=1+1", .rank = 1},
        {sizeof *descs, "-1", .rank = 1},
        {sizeof *descs, "'@a b", .rank = 1},
        {sizeof *descs, "'tis", .rank = 1},
        {sizeof *descs, "flush", .rank = 0},
    };
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < sizeof descs / sizeof *descs && status == KPICK_OK; i++) {
        kpick_suite_op listed = {.struct_size = sizeof listed};
        status = kpick_op_create(context, &descs[i], &listed.op);
        status = status ? status : kpick_suite_add_op(suite, &listed);
    }
    return status;
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (misbehave(fault_in("init")) != 0)
        return kpick_set_error(KPICK_ERROR_INVALID, "no licence");
    static int64_t current_size;
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, "fill", .rank = 1, .device = device};
    kpick_status status = kpick_op_create(context, &desc, &op);
    bool on_host = kpick_device_describe(device)->arch == KPICK_ARCH_CPU;
    status = status ? status : on_host ? add_host_impls(op) : add_kernels(op);
    kpick_suite_op listed = {sizeof listed, op, make_args, free_args, .user = &current_size};
    listed.cost = *fault_in("cost") ? boast : NULL;
    status = status ? status : kpick_suite_add_op(suite, &listed);
    for (int64_t size = 1; size <= 3 && status == KPICK_OK; size++)
        status = kpick_suite_add_case(suite, &(kpick_case){sizeof(kpick_case), op, .shape = &size});
    return status || !on_host ? status : add_oddly_named_ops(context, suite);
}
