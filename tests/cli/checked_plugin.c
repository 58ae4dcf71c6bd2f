/* A plugin for any device, with the cases {1}, {2}, {3}, {3} and {4} of an op whose impl "kernel"
 * supports all but {4}. $KPICK_TEST_FAULT says how that goes wrong on {2}. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <kpick/suite.h>

static bool has_fault(const char *name)
{
    const char *fault = getenv("KPICK_TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static bool is_first_time(void)
{
    int file = open("has-run", O_CREAT | O_EXCL | O_WRONLY, 0600);
    return file >= 0 && close(file) == 0;
}

static int run_reference(void *args, const kpick_launch *launch)
{
    *(float *)args = (float)launch->shape[0];
    return 0;
}

/* Wrong on a device alone, where only the CPU's reference can show it. */
static int run_alike(void *args, const kpick_launch *launch)
{
    *(float *)args = (float)launch->shape[0] + (launch->user ? 1.0F : 0.0F);
    return 0;
}

/* By the word of the command's OpenMP runtime, if it has one. -1: no bound was set. */
static long thread_bound(const char *query, const char *variable)
{
    int (*ask)(void) = NULL;
    *(void **)&ask = dlsym(RTLD_DEFAULT, query);
    const char *value = getenv(variable);
    return ask ? ask() : value ? strtol(value, NULL, 10) : -1;
}

static int run_kernel(void *args, const kpick_launch *launch)
{
    if (has_fault("report"))
        printf("kernel on %s in %d, with %ld threads of %ld\n", launch->user ? "device" : "host",
               (int)getpid(), thread_bound("omp_get_max_threads", "OMP_NUM_THREADS"),
               thread_bound("omp_get_thread_limit", "OMP_THREAD_LIMIT"));
    if (has_fault("slow"))
        usleep(1000);
    run_reference(args, launch);
    if (launch->shape[0] != 2)
        return 0;
    if (has_fault("wrong") || (has_fault("flaky") && is_first_time()))
        *(float *)args += 1;
    if (has_fault("mixed and wrong") && !launch->user)
        *(float *)args += 1;
    if (has_fault("flaky crash") && is_first_time())
        _exit(3);
    if (has_fault("wrong, then decline")) {
        *(float *)args += 1;
        return is_first_time() ? 0 : KPICK_DECLINE;
    }
    return has_fault("decline") ? KPICK_DECLINE : 0;
}

static int run_lazy(void *args, const kpick_launch *launch)
{
    return launch->shape[0] == 2 ? 0 : run_reference(args, launch);
}

static bool takes_shape(const int64_t *shape, void *user)
{
    (void)user;
    return shape[0] != 4;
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
    (void)shape, (void)user;
    *args = calloc(1, sizeof(float));
    return *args ? 0 : -1;
}

static void free_args(void *args, void *user)
{
    (void)user;
    free(args);
}

static kpick_status add_impls(kpick_op *op, kpick_device *gpu)
{
    kpick_impl_desc reference = {sizeof reference, "reference", .user = gpu, .arch = KPICK_ARCH_CPU,
                                 .run = has_fault("alike") ? run_alike : run_reference};
    kpick_impl_desc kernel = reference;
    kernel.name = "kernel";
    kernel.run = has_fault("lazy") ? run_lazy : has_fault("alike") ? run_alike : run_kernel;
    kernel.supports = takes_shape;
    kpick_status status = kpick_op_add(op, &reference);
    status = status ? status : kpick_op_add(op, &kernel);
    kpick_check check = {sizeof check, "reference", .output = describe_output};
    return status || has_fault("no check") ? status : kpick_op_set_check(op, &check);
}

static const char *op_name(void)
{
    const char *chosen = getenv("KPICK_TEST_OP");
    return chosen ? chosen : has_fault("markup") ? "<b>&\"\uFFFF" : "fill";
}

static kpick_status add_host_op(kpick_context *context, kpick_suite *suite)
{
    static const int64_t size = 2;
    kpick_op_desc desc = {sizeof desc, "host", .rank = 1};
    kpick_suite_op listed = {sizeof listed, .make_args = make_args, .free_args = free_args};
    kpick_status status = kpick_op_create(context, &desc, &listed.op);
    status = status ? status : add_impls(listed.op, NULL);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    kpick_case only = {sizeof only, listed.op, .shape = &size};
    return status ? status : kpick_suite_add_case(suite, &only);
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    static const int64_t sizes[] = {1, 2, 3, 3, 4};
    bool on_host = kpick_device_describe(device)->arch == KPICK_ARCH_CPU;
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, op_name(), .rank = 1};
    desc.device = has_fault("on the cpu") ? NULL : device;
    kpick_status status = kpick_op_create(context, &desc, &op);
    status = status ? status : add_impls(op, on_host ? NULL : device);
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args, .free_args = free_args};
    status = status ? status : kpick_suite_add_op(suite, &listed);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && status == KPICK_OK; i++) {
        kpick_case each = {sizeof each, op, &sizes[i], .flops = i == 0 ? 1e9 : 1e6};
        status = kpick_suite_add_case(suite, &each);
    }
    bool is_mixed = has_fault("mixed") || has_fault("mixed and wrong");
    return status || !is_mixed ? status : add_host_op(context, suite);
}
