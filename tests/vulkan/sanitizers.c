/* lavapipe, LLVM and the validation layer are not built with ThreadSanitizer, which therefore
 * cannot see how their threads synchronise. */

__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libvulkan_lvp.so\n"
           "race:libvulkan_lvp.so\n"
           "race:libLLVM\n"
           "race:libVkLayer_khronos_validation.so\n"
           "deadlock:libVkLayer_khronos_validation.so\n";
}
