/* What is loaded, and when. This program links nothing of Vulkan, and its tests run in order. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kpick/vulkan.h>

#include "support/needs.h"
#include "support/testing.h"

static void skip_because(const char *reason)
{
    print_message("%s\n", reason);
    skip();
}

static void assert_child_succeeds(bool (*check)(void *user), void *user)
{
    pid_t child = fork();
    if (child == 0)
        _exit(check(user) ? 0 : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(the_loader_is_not_loaded_until_it_is_asked_for)
{
    kpick_context *context;
    kpick_device *cpu;
    assert_ok(kpick_context_create(NULL, &context));
    assert_ok(kpick_device_open("cpu", &cpu));
    kpick_vulkan_handles handles = {.struct_size = sizeof handles};
    assert_int_equal(kpick_vulkan_handles_of(cpu, &handles),
                     is_built("vulkan") ? KPICK_ERROR_INVALID : KPICK_ERROR_ABSENT);
    kpick_device_close(cpu);
    kpick_context_destroy(context);
    assert_null(dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static bool is_absent_without_drivers(void *unused)
{
    (void)unused;
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", 1);
    setenv("VK_DRIVER_FILES", "/nonexistent.json", 1);
    kpick_device *device;
    return kpick_device_open("vulkan", &device) == KPICK_ERROR_ABSENT && !device &&
           strstr(kpick_last_error(), "Vulkan");
}

TEST(without_a_driver_the_arch_is_absent)
{
    assert_child_succeeds(is_absent_without_drivers, NULL);
}

enum { THREADS = 4 };

typedef struct {
    pthread_t thread;
    kpick_status status;
    kpick_device *device;
} opener;

static pthread_barrier_t start;

static void *open_and_use(void *argument)
{
    opener *self = argument;
    pthread_barrier_wait(&start);
    self->status = kpick_device_open("vulkan", &self->device);
    for (int i = 0; self->status == KPICK_OK && i < 20; i++)
        self->status = kpick_device_wait(self->device, NULL, 0);
    return NULL;
}

TEST(threads_make_the_first_use_together)
{
    need_lavapipe();
    opener openers[THREADS] = {0};
    pthread_barrier_init(&start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&openers[i].thread, NULL, open_and_use, &openers[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(openers[i].thread, NULL);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(openers[i].status, KPICK_OK);
        kpick_device_close(openers[i].device);
    }
}

static bool is_refused(void *device)
{
    bool refused = kpick_device_wait(device, NULL, 0) == KPICK_ERROR_DEVICE_LOST &&
                   kpick_vulkan_completed(device, &refused) == KPICK_ERROR_DEVICE_LOST;
    kpick_device_close(device);
    return refused;
}

TEST(a_forked_child_leaves_its_parents_device_alone)
{
    need_lavapipe();
    kpick_device *device;
    assert_ok(kpick_device_open("vulkan", &device));
    assert_child_succeeds(is_refused, device);
    assert_ok(kpick_device_wait(device, NULL, 0));
    kpick_device_close(device);
}

TEST(the_other_vulkan_tests_are_built)
{
    if (!CAN_BUILD_VULKAN_APPS)
        skip_because("they need volk, libvulkan to link with, and glslangValidator");
    assert_int_not_equal(kpick_vulkan_completed(NULL, NULL), KPICK_ERROR_ABSENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loader_is_not_loaded_until_it_is_asked_for),
        cmocka_unit_test(without_a_driver_the_arch_is_absent),
        cmocka_unit_test(threads_make_the_first_use_together),
        cmocka_unit_test(a_forked_child_leaves_its_parents_device_alone),
        cmocka_unit_test(the_other_vulkan_tests_are_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
