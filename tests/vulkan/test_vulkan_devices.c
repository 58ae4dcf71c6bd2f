/* Adopting and opening devices, and what they tell of themselves. */
#include <stdio.h>
#include <stdlib.h>

#include "vulkan/fixture.h"

TEST(the_layer_does_catch_a_missing_barrier)
{
    need_vulkan();
    app.expects_complaints = true;
    VkCommandBuffer commands = app_begin(NULL);
    app_dispatch(commands, 1);
    app_dispatch(commands, 1);
    app.expects_complaints = false;
    assert_true(atomic_exchange(&app.complaints, 0) > 0);
}

/* Software comes last. */
static kpick_device *open_software_device(void)
{
    size_t count;
    assert_ok(kpick_device_count(KPICK_ARCH_VULKAN, &count));
    char name[40];
    snprintf(name, sizeof name, "vulkan:%zu", count - 1);
    kpick_device *device;
    assert_ok(kpick_device_open(name, &device));
    return device;
}

TEST(a_device_has_one_identity_whether_adopted_or_opened)
{
    need_vulkan();
    adopt_handles(app_handles());
    kpick_device *opened = open_software_device();
    const kpick_device_info *info = kpick_device_describe(fixture.device);
    assert_string_equal(info->identity, kpick_device_describe(opened)->identity);
    assert_int_equal(info->index, kpick_device_describe(opened)->index);
    kpick_device_close(opened);

    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    vkGetPhysicalDeviceProperties2(app.physical, &all);
    assert_int_equal(info->arch, KPICK_ARCH_VULKAN);
    assert_true(info->is_software);
    assert_string_equal(info->name, all.properties.deviceName);
    assert_contains(info->identity, all.properties.deviceName);
    assert_contains(info->identity, driver.driverInfo);
}

TEST(a_gpu_comes_before_software_and_changes_no_identity)
{
    adopt();
    shim.lists_a_gpu_last = true;
    kpick_vulkan_handles handles = shimmed_handles();
    kpick_device *second;
    assert_ok(kpick_vulkan_adopt(&handles, &second));
    assert_int_equal(kpick_device_describe(fixture.device)->index, 0);
    assert_int_equal(kpick_device_describe(second)->index, 1);
    assert_string_equal(kpick_device_describe(second)->identity,
                        kpick_device_describe(fixture.device)->identity);
    kpick_device_close(second);
}

static int record_nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    return launch->stream ? 0 : -1;
}

TEST(an_opened_device_races_cleanly_and_has_buffer_addresses)
{
    need_vulkan();
    setenv("VK_INSTANCE_LAYERS", VALIDATION_LAYER, 1);
    fixture.device = open_software_device();
    unsetenv("VK_INSTANCE_LAYERS");
    kpick_vulkan_handles handles = {.struct_size = sizeof handles};
    assert_ok(kpick_vulkan_handles_of(fixture.device, &handles));
    VkDebugUtilsMessengerEXT messenger = app_listen(handles.instance);

    assert_int_equal(handles.flags, KPICK_VULKAN_BUFFER_DEVICE_ADDRESS);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, 4, 0};
    VkDeviceMemory memory;
    assert_int_equal(vkAllocateMemory(handles.device, &allocation, NULL, &memory), VK_SUCCESS);
    vkFreeMemory(handles.device, memory, NULL);

    assert_ok(kpick_context_create(NULL, &fixture.context));
    kpick_op_desc desc = {sizeof desc, "nothing", .device = fixture.device};
    assert_ok(kpick_op_create(fixture.context, &desc, &fixture.op));
    for (int i = 0; i < 2; i++) {
        kpick_impl_desc impl = {sizeof impl, i ? "b" : "a", .run = record_nothing};
        assert_ok(kpick_op_add(fixture.op, &impl));
    }
    set_policy((kpick_policy){.active_trials = 2,
                              .flags = KPICK_POLICY_FLUSH_CACHES | KPICK_POLICY_MARK_TRIALS});
    assert_ok(kpick_tune(fixture.op, NULL, NULL));
    assert_non_null(kpick_winner(fixture.op, NULL));
    app_stop_listening(handles.instance, messenger);
}

TEST(functions_are_found_by_name)
{
    need_vulkan();
    adopt_handles(app_handles());
    assert_true(kpick_device_function(fixture.device, "vkCmdDispatch") ==
                vkGetDeviceProcAddr(app.device, "vkCmdDispatch"));
    assert_true(kpick_device_function(fixture.device, "vkGetPhysicalDeviceProperties") != NULL);
    assert_true(kpick_device_function(fixture.device, "vkGetDeviceProcAddr") != NULL);
    assert_true(kpick_device_function(fixture.device, "vkCmdTraceRaysKHR") == NULL);
    assert_true(kpick_device_function(fixture.device, "vkNoSuchFunction") == NULL);
}

TEST(handles_come_back_up_to_the_callers_size)
{
    adopt();
    kpick_vulkan_handles handles = {.struct_size = sizeof handles};
    assert_ok(kpick_vulkan_handles_of(fixture.device, &handles));
    assert_ptr_equal(handles.queue, app.queue);
    assert_true(handles.lock_queue && handles.unlock_queue);
    assert_true(handles.get_instance_proc_addr == (kpick_function)shim_proc_addr);

    handles = (kpick_vulkan_handles){.struct_size = offsetof(kpick_vulkan_handles, queue)};
    assert_ok(kpick_vulkan_handles_of(fixture.device, &handles));
    assert_int_equal(handles.struct_size, offsetof(kpick_vulkan_handles, queue));
    assert_ptr_equal(handles.device, app.device);
    assert_null(handles.queue);

    handles.struct_size = 0;
    assert_refused(kpick_vulkan_handles_of(fixture.device, &handles), KPICK_ERROR_INVALID,
                   "struct_size");
}

#define assert_not_adopted(change, cause)                                                          \
    do {                                                                                           \
        kpick_vulkan_handles handles = shimmed_handles();                                          \
        handles.change;                                                                            \
        assert_refused(kpick_vulkan_adopt(&handles, &fixture.device), KPICK_ERROR_INVALID, cause); \
        assert_null(fixture.device);                                                               \
    } while (0)

TEST(bad_handles_are_refused)
{
    assert_not_adopted(struct_size = 0, "struct_size");
    assert_not_adopted(instance = NULL, "instance");
    assert_not_adopted(physical_device = NULL, "physical_device");
    assert_not_adopted(physical_device = &fixture, "not one of");
    assert_not_adopted(device = NULL, "device");
    assert_not_adopted(queue_family = 99, "queue_family 99");
    assert_not_adopted(flags = 64, "flags");
    assert_not_adopted(lock_queue = free, "both");
    assert_refused(kpick_vulkan_adopt(NULL, &fixture.device), KPICK_ERROR_INVALID, "handles");
}

TEST(other_devices_and_null_are_refused)
{
    adopt();
    VkCommandBuffer commands = app_begin(NULL);
    assert_ok(kpick_vulkan_completed(fixture.device, commands));
    assert_refused(kpick_vulkan_completed(fixture.device, NULL), KPICK_ERROR_INVALID,
                   "command_buffer");
    assert_refused(kpick_vulkan_discarded(NULL, commands), KPICK_ERROR_INVALID, "device");
    assert_refused(kpick_vulkan_handles_of(fixture.device, NULL), KPICK_ERROR_INVALID, "out");
    kpick_device *cpu;
    assert_ok(kpick_device_open("cpu", &cpu));
    assert_refused(kpick_vulkan_reused(cpu, commands), KPICK_ERROR_INVALID, "cpu");
    kpick_device_close(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(the_layer_does_catch_a_missing_barrier),
        VULKAN_TEST(a_device_has_one_identity_whether_adopted_or_opened),
        VULKAN_TEST(a_gpu_comes_before_software_and_changes_no_identity),
        VULKAN_TEST(an_opened_device_races_cleanly_and_has_buffer_addresses),
        VULKAN_TEST(functions_are_found_by_name),
        VULKAN_TEST(handles_come_back_up_to_the_callers_size),
        VULKAN_TEST(bad_handles_are_refused),
        VULKAN_TEST(other_devices_and_null_are_refused),
    };
    return cmocka_run_group_tests(tests, app_start, app_stop);
}
