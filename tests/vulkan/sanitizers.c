/* What the sanitizers report of the driver and the validation layer, and not of kpick. */

/* They are not built with ThreadSanitizer, which so cannot see how their threads synchronise. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libvulkan_lvp.so\n"
           "race:libvulkan_lvp.so\n"
           "race:libLLVM\n"
           "race:libVkLayer_khronos_validation.so\n"
           "deadlock:libVkLayer_khronos_validation.so\n";
}

/* The layer leaks, and has no frame pointers, so its stacks end in the C++ allocator. Neither kpick
 * nor lavapipe's Vulkan objects use that. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libstdc++\n";
}
