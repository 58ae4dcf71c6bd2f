/* Loading the CUDA driver and the HIP runtime, real and simulated, and each way that it fails.
 * kpick loads an arch once, so each attempt is made in a child. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/simulated.h"
#include "support/testing.h"

typedef struct {
    kpick_status status;
    char message[1536];
    long count;
} outcome;

static atomic_int dlopen_calls;
static const char *substitute; /* a library to open in place of any */
static bool hide_libraries;

void *__real_dlopen(const char *name, int flags);

void *__wrap_dlopen(const char *name, int flags)
{
    dlopen_calls++;
    char hidden[256];
    snprintf(hidden, sizeof hidden, "%s.hidden", name);
    return __real_dlopen(hide_libraries ? hidden : substitute ? substitute : name, flags);
}

static outcome in_child(void (*attempt)(const char *arch, outcome *), const char *arch)
{
    outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(shared, MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        attempt(arch, shared);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    outcome copy = *shared;
    munmap(shared, sizeof *shared);
    return copy;
}

static void open_device(const char *arch, outcome *result)
{
    kpick_device *device;
    result->status = kpick_device_open(arch, &device);
    snprintf(result->message, sizeof result->message, "%s", kpick_last_error());
}

static void assert_absent(outcome result, const char *reason)
{
    assert_int_equal(result.status, KPICK_ERROR_ABSENT);
    assert_contains(result.message, reason);
}

static void open_with_no_library(const char *arch, outcome *result)
{
    hide_libraries = true;
    open_device(arch, result);
}

TEST(with_no_library_each_name_is_listed)
{
    assert_absent(in_child(open_with_no_library, "cuda"), "cannot load libcuda.so.1 (");
    outcome hip = in_child(open_with_no_library, "hip");
    assert_absent(hip, "libamdhip64.so.7 (");
    assert_absent(hip, "libamdhip64.so.6 (");
    assert_absent(hip, "libamdhip64.so.5 (");
}

#ifdef CUDA_STUB
static void open_with_stub(const char *arch, outcome *result)
{
    substitute = CUDA_STUB;
    open_device(arch, result);
}
#endif

TEST(the_cuda_stub_is_absent)
{
#ifdef CUDA_STUB
    assert_absent(in_child(open_with_stub, "cuda"), "toolkit's stub");
#else
    print_message("the CUDA toolkit's stub is not installed\n");
    skip();
#endif
}

TEST(the_real_hip_runtime_with_no_device_is_absent)
{
#ifdef HIP_LIBRARY
    if (access("/dev/kfd", F_OK) == 0) {
        print_message("HIP may have a device here\n");
        skip();
    }
    assert_absent(in_child(open_device, "hip"), "finds no device");
#else
    print_message("HIP's development files are not installed\n");
    skip();
#endif
}

static void open_with_no_functions(const char *arch, outcome *result)
{
    substitute = "libm.so.6";
    open_device(arch, result);
}

TEST(a_missing_function_is_named)
{
    assert_absent(in_child(open_with_no_functions, "cuda"), "lacks cuInit");
    assert_absent(in_child(open_with_no_functions, "hip"), "lacks hipRuntimeGetVersion");
}

static simulated_settings settings;

static void open_simulated(const char *arch, outcome *result)
{
    simulated_load(arch)->reset(&settings);
    open_device(arch, result);
}

TEST(a_driver_that_cannot_start_gives_its_reason)
{
    settings = (simulated_settings){.init_code = 100};
    assert_absent(in_child(open_simulated, "cuda"), "finds no device");
    assert_absent(in_child(open_simulated, "hip"), "finds no device");
    settings.init_code = 803;
    assert_absent(in_child(open_simulated, "cuda"), "simulated error (803)");
    assert_absent(in_child(open_simulated, "hip"), "simulated error (803)");
    settings = (simulated_settings){.version = 40421432};
    assert_absent(in_child(open_simulated, "hip"), "ROCm 5 or later");
}

static int do_nothing(void *args, const kpick_launch *launch)
{
    (void)args, (void)launch;
    return 0;
}

static void work_on_cpu(const char *arch, outcome *result)
{
    kpick_context *context;
    kpick_op_desc desc = {.struct_size = sizeof desc, .name = "op"};
    kpick_op *op;
    kpick_impl_desc impl = {sizeof impl, "impl", .run = do_nothing};
    result->status = kpick_context_create(NULL, &context) ||
                     kpick_device_open(arch, &desc.device) ||
                     kpick_op_create(context, &desc, &op) || kpick_op_add(op, &impl) ||
                     kpick_tune(op, NULL, NULL) || kpick_call(op, NULL, NULL);
    result->count = dlopen_calls;
}

static void count_the_other_archs_starts(const char *arch, outcome *result)
{
    const simulated_driver *other = simulated_load(strcmp(arch, "cuda") == 0 ? "hip" : "cuda");
    settings = (simulated_settings){0};
    open_simulated(arch, result);
    result->count = other->counts().initialisations;
}

TEST(nothing_is_loaded_before_it_is_asked_for)
{
    outcome results[] = {in_child(work_on_cpu, "cpu"),
                         in_child(count_the_other_archs_starts, "cuda"),
                         in_child(count_the_other_archs_starts, "hip")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        assert_int_equal(results[i].status, KPICK_OK);
        assert_int_equal(results[i].count, 0);
    }
}

enum { THREADS = 8 };
static pthread_barrier_t start_line;

/* Gives NULL if all went well. */
static void *open_and_close(void *name)
{
    pthread_barrier_wait(&start_line);
    kpick_device *device;
    bool is_sound = kpick_device_open(name, &device) == KPICK_OK &&
                    kpick_device_wait(device, NULL, 0) == KPICK_OK;
    kpick_device_close(device);
    return is_sound ? NULL : name;
}

static void open_from_many_threads(const char *arch, outcome *result)
{
    const simulated_driver *driver = simulated_load(arch);
    pthread_t threads[THREADS];
    char names[THREADS][16];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        snprintf(names[i], sizeof names[i], "%s:%d", arch, i % SIMULATED_DEVICES);
        if (pthread_create(&threads[i], NULL, open_and_close, names[i]) != 0)
            _exit(1);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        if (pthread_join(threads[i], &failure) != 0 || failure)
            result->status = KPICK_ERROR_DRIVER;
    }
    simulated_counts counts = driver->counts();
    result->count = counts.initialisations;
    snprintf(result->message, sizeof result->message, "%ld violations, %ld leaks",
             counts.violations, counts.live_resources);
}

TEST(concurrent_first_use_initialises_once)
{
    for (int round = 0; round < 20; round++) {
        outcome result = in_child(open_from_many_threads, round % 2 ? "hip" : "cuda");
        assert_int_equal(result.status, KPICK_OK);
        assert_int_equal(result.count, 1);
        assert_string_equal(result.message, "0 violations, 0 leaks");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_library_each_name_is_listed),
        cmocka_unit_test(the_cuda_stub_is_absent),
        cmocka_unit_test(the_real_hip_runtime_with_no_device_is_absent),
        cmocka_unit_test(a_missing_function_is_named),
        cmocka_unit_test(a_driver_that_cannot_start_gives_its_reason),
        cmocka_unit_test(nothing_is_loaded_before_it_is_asked_for),
        cmocka_unit_test(concurrent_first_use_initialises_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
