/* kpick devices and kpick gpu-check with no GPU, and on whatever Vulkan device there is. */
#include <stdio.h>

#include "cli/launch.h"

TEST(absent_archs_are_listed_with_a_reason)
{
    assert_int_equal(run_kpick("devices --json"), 0);
    json_t *list = printed_json();
    assert_int_equal(json_array_size(list), 4);
    assert_true(json_is_true(json_object_get(find_by(list, "arch", "cpu"), "available")));
    assert_string_not_equal(text_of(find_by(list, "arch", "cpu"), "name"), "");
    for (kpick_arch arch = KPICK_ARCH_VULKAN; arch <= KPICK_ARCH_HIP; arch++) {
        json_t *entry = find_by(list, "arch", kpick_arch_name(arch));
        assert_true(json_is_false(json_object_get(entry, "available")));
        assert_string_not_equal(text_of(entry, "reason"), "");
    }
    assert_int_equal(run_kpick("devices"), 0);
    assert_contains(printed, "\nvulkan    absent: ");
}

TEST(a_copy_of_the_folder_runs_and_passes_nothing_without_a_gpu)
{
    char arguments[2 * PATH_MAX];
    snprintf(arguments, sizeof arguments, "-R %s/gpu-check copy", build_folder);
    use_program("/bin/cp");
    assert_int_equal(run_kpick(arguments), 0);
    use_program("copy/run");
    assert_int_equal(run_kpick(""), 77);
    assert_contains(printed, "vulkan skipped, cuda skipped, hip skipped\n");
    assert_null(strstr(printed, "passed"));

    int format = 0;
    const char *result = NULL;
    json_t *file = json_loads(read_file("gpu-check.json"), 0, NULL), *archs = NULL;
    assert_unpacks(file, "{s:i, s:s, s:o}", "kpick_gpu_check", &format, "result", &result, "archs",
                   &archs);
    assert_int_equal(format, 1);
    assert_string_equal(result, "skipped");
    assert_string_equal(text_of(find_by(archs, "arch", "hip"), "result"), "skipped");
    json_decref(file);
}

TEST(a_lost_result_file_is_an_error)
{
    assert_int_equal(run_kpick("gpu-check --arch vulkan --output /dev/full"), 2);
    assert_contains(complained, "No space left");
}

TEST(vulkan_passes_what_needs_no_timing_and_finishes_the_rest)
{
    need_lavapipe();
    need_kernels("vulkan");
    show_vulkan();
    int status = run_kpick("gpu-check --arch vulkan --runs 4 --json");
    json_t *checks = NULL;
    assert_unpacks(printed_json(), "{s:[{s:o}!]}", "archs", "checks", &checks);
    assert_string_equal(text_of(find_by(checks, "check", "kernels"), "result"), "passed");
    json_t *kernels = json_object_get(find_by(checks, "check", "kernels"), "findings");
    assert_contains(text_of(find_by(kernels, "subject", "attention:tiled_64"), "message"),
                    "5 of 5");
    assert_string_equal(text_of(find_by(checks, "check", "capture"), "result"), "passed");

    /* The others take real time, and the exit status must follow them. */
    bool failed = false;
    for (size_t i = 0; i < json_array_size(checks); i++)
        failed |= strcmp(text_of(json_array_get(checks, i), "result"), "failed") == 0;
    assert_int_equal(status, failed);
    json_t *rows = json_object_get(find_by(checks, "check", "clocks"), "findings");
    double events_ns = 0, wall_ns = 0;
    assert_unpacks(find_by(rows, "subject", "1000000 iterations"), "{s:f, s:f}", "events_ns",
                   &events_ns, "wall_ns", &wall_ns);
    json_t *settings = json_object_get(find_by(checks, "check", "stress"), "stress");
    assert_int_equal(json_array_size(settings), 5);
    assert_string_equal(text_of(json_object_get(json_array_get(settings, 0), "report"), "clock"),
                        "events");
    assert_int_equal(await_orphans(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(absent_archs_are_listed_with_a_reason),
        cli_test(a_copy_of_the_folder_runs_and_passes_nothing_without_a_gpu),
        cli_test(a_lost_result_file_is_an_error),
        cli_test(vulkan_passes_what_needs_no_timing_and_finishes_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
