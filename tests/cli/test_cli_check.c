/* kpick check: results, workers, shards and reports. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch.h"

#define CHECKED "--plugin libchecked.so"
#define FAULTY "--plugin libfaulty.so --arch cpu"
#define check_test(test) cmocka_unit_test_setup_teardown(test, set_up, leave_scratch)

static int set_up(void **state)
{
    unsetenv("LD_LIBRARY_PATH");
    unsetenv("OMP_NUM_THREADS");
    if (enter_scratch(state) != 0)
        return -1;
    link_built("tests/cli/libchecked_plugin.so", "libchecked.so");
    link_built("tests/cli/libfaulty_plugin.so", "libfaulty.so");
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

static void use_simulated_cuda(void)
{
    /* Alone, so that the simulated HIP runtime beside it is no third arch. */
    assert_int_equal(mkdir("drivers", 0700), 0);
    link_built("tests/drivers/simulated/libcuda.so.1", "drivers/libcuda.so.1");
    setenv("LD_LIBRARY_PATH", "drivers", 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

static int check(const char *fault, const char *options)
{
    char arguments[512];
    snprintf(arguments, sizeof arguments, "check --json %s", options);
    setenv("KPICK_TEST_FAULT", fault, 1);
    int status = run_kpick(arguments);
    assert_int_equal(await_orphans(), 0);
    return status;
}

static int count(const char *name)
{
    int value = 0;
    assert_unpacks(printed_json(), "{s:{s:i}}", "counts", name, &value);
    return value;
}

static const char *noted(const char *status, const char *field)
{
    return text_of(find_by(json_object_get(printed_json(), "notable"), "status", status), field);
}

static json_int_t impls_passed(void)
{
    return json_integer_value(json_object_get(printed_json(), "impls_passed"));
}

static size_t occurrences(const char *text, const char *part)
{
    size_t found = 0;
    for (; (text = strstr(text, part)); text++)
        found++;
    return found;
}

TEST(duplicates_count_separately_and_unsupported_apart)
{
    assert_int_equal(check("", CHECKED), 0);
    assert_int_equal(count("pass"), 4);
    assert_int_equal(count("unsupported"), 1);
    assert_contains(complained, "cuda is not checked: --arch cuda: ");
    assert_int_equal(check("decline", CHECKED " --arch cpu"), 0);
    assert_int_equal(count("unsupported"), 2);
}

TEST(a_bundled_op_passes)
{
    assert_int_equal(check("", "--arch cpu --op saxpy --jobs 2 --shard 3/4"), 0);
    assert_true(count("pass") > 0);
}

TEST(each_fault_costs_one_case_and_is_named)
{
    static const char *const faults[][3] = {
        {"impl:wrong", "fail",
         "impl \"faulty\" is rejected: output 0, row 0, column 0 is 3, not 2"},
        {"impl:fail", "fail", "impl \"faulty\" failed with code 5"},
        {"impl:crash", "crash", "impl \"faulty\": the worker was killed by signal 11"},
        {"release:crash", "crash", "impl \"faulty\": the worker was killed by signal 11"},
        {"impl:exit", "crash", "impl \"faulty\": the worker exited with status 0"},
        {"reference:fail", "fail", "impl \"reference\""},
        {"make_args:fail", "fail", "making its arguments failed"},
        {"free_args:crash", "crash", "while freeing its arguments"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_equal(check(faults[i][0], FAULTY), 1);
        assert_int_equal(count("pass"), 2);
        assert_contains(noted(faults[i][1], "error"), faults[i][2]);
    }
}

TEST(a_hang_costs_one_case)
{
    assert_int_equal(check("impl:hang", FAULTY " --timeout 2s"), 1);
    assert_int_equal(count("pass"), 2);
    assert_string_equal(noted("timeout", "impl"), "faulty");
}

TEST(outputs_are_poisoned_and_an_op_needs_a_check)
{
    assert_int_equal(check("lazy", CHECKED " --arch cpu"), 1);
    assert_contains(noted("fail", "error"), "never written");
    assert_int_equal(check("no check", CHECKED " --arch cpu"), 1);
    assert_int_equal(count("pass"), 0);
    assert_contains(noted("fail", "error"), "has no check");
}

TEST(a_device_is_held_to_the_reference_of_the_cpu)
{
    use_simulated_cuda();
    assert_int_equal(check("", CHECKED " --arch cuda"), 0);
    assert_int_equal(count("pass"), 5);
    assert_int_equal(check("alike", CHECKED " --arch cuda"), 1);
    assert_int_equal(count("fail"), 5);
}

TEST(an_op_left_on_the_cpu_does_not_pass_for_a_device)
{
    use_simulated_cuda();
    assert_int_equal(check("on the cpu", CHECKED " --arch cuda"), 77);
    assert_contains(complained, "the op \"fill\" is not on the cuda device");
    assert_int_equal(check("on the cpu", CHECKED), 0);
    assert_int_equal(count("pass"), 4);
}

TEST(a_mixed_plugins_cpu_cases_are_checked_beside_a_gpus)
{
    use_simulated_cuda();
    assert_int_equal(check("mixed", CHECKED " --arch cuda"), 0);
    assert_int_equal(count("pass"), 5 + 1);
    assert_int_equal(check("mixed", CHECKED), 0);
    assert_int_equal(count("pass"), 5 + 4 + 1);
    assert_int_equal(check("mixed and wrong", CHECKED " --arch cuda"), 1);
    assert_string_equal(noted("fail", "op"), "host");
    assert_string_equal(noted("fail", "arch"), "cpu");
    assert_int_equal(check("mixed", CHECKED " --arch cuda --exclude cuda:fill=known --log log"), 1);
    assert_int_equal(run_kpick("verify log"), 1);
    assert_contains(printed, "nothing was executed on the GPU");
}

TEST(a_serial_arch_has_one_worker_and_threads_are_bounded)
{
    use_simulated_cuda();
    assert_int_equal(check("report", CHECKED " --jobs 4 --serial cuda --threads 3"), 0);
    assert_int_equal(occurrences(complained, "with 3 threads of 3\n"), 8);
    static const char *const places[] = {"on device in ", "on host in "};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *line = strstr(complained, places[i]);
        assert_non_null(line);
        char process[64];
        snprintf(process, sizeof process, "%.*s", (int)strcspn(line, ",") + 1, line);
        assert_int_equal(occurrences(complained, process) == 4, i == 0);
    }
}

TEST(threads_add_the_threaded_impls)
{
    need_built("openmp");
    assert_int_equal(check("", "--arch cpu --op sgemm --shard 0/40 --log one --threads 1"), 0);
    json_int_t on_one_thread = impls_passed();
    assert_int_equal(check("", "--arch cpu --op sgemm --shard 0/40 --log two --threads 2"), 0);
    assert_in_range(on_one_thread, 1, impls_passed() - 1);
    assert_int_equal(run_kpick("verify one two"), 2);
    assert_contains(complained, "give every shard the same options");
}

TEST(a_case_that_passes_only_on_a_rerun_is_flaky)
{
    static const char *const faults[] = {"flaky", "flaky crash"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_equal(check(faults[i], CHECKED " --arch cpu --reruns 1"), 0);
        assert_int_equal(count("flaky"), 1);
        assert_contains(noted("pass", "flaky"), "impl \"kernel\"");
        assert_int_equal(remove("has-run"), 0);
    }
    assert_int_equal(check("wrong", CHECKED " --arch cpu --reruns 2 --log log"), 1);
    assert_contains(read_file("log"), "\"attempts\":3");
    assert_int_equal(check("wrong, then decline", CHECKED " --arch cpu --reruns 1"), 1);
}

TEST(exclusions_are_per_arch_and_counted)
{
    assert_int_equal(check("wrong", CHECKED " --arch cpu --exclude cpu:fill:2=known"), 0);
    assert_int_equal(count("excluded"), 1);
    assert_string_equal(noted("excluded", "excluded"), "known");
    assert_int_equal(check("wrong", CHECKED " --arch cpu --exclude cuda:fill=known"), 1);
    assert_int_equal(check("", CHECKED " --arch cpu --exclude cpu:fill=known"), 1);
    assert_contains(printed, "nothing was executed");
}

TEST(measured_costs_replace_the_estimates)
{
    assert_int_equal(check("", CHECKED " --arch cpu --shard 0/2"), 0);
    assert_int_equal(count("pass"), 1);
    /* In these logs {2} is the long case, and not {1}. */
    assert_int_equal(check("wrong", CHECKED " --arch cpu --shard 0/2 --costs "
                                            "traces/../cli/logs/v1-0.jsonl "
                                            "traces/../cli/logs/v1-1.jsonl"),
                     1);
    assert_int_equal(count("fail"), 1);
    assert_int_equal(count("pass"), 0);
}

TEST(junit_keeps_names_as_text)
{
    assert_int_equal(check("markup", CHECKED " --arch cpu --junit out.xml"), 0);
    assert_contains(read_file("out.xml"), "tests=\"5\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    assert_contains(read_file("out.xml"), "name=\"&#60;b&#62;&#38;&#34;?");
    assert_int_equal(check("wrong", CHECKED " --arch cpu --junit out.xml"), 1);
    assert_contains(read_file("out.xml"), "<failure type=\"fail\" message=\"impl &#34;kernel");
}

TEST(an_interruption_leaves_no_process_and_no_end_record)
{
    setenv("KPICK_TEST_FAULT", "impl:hang", 1);
    pid_t command = start_kpick("check " FAULTY " --jobs 2 --log log", -1);
    while (access("hanging", F_OK) != 0) {
        assert_int_equal(waitpid(command, NULL, WNOHANG), 0);
        usleep(2000);
    }
    kill(command, SIGINT);
    assert_int_equal(finish_kpick(command), -SIGINT);
    assert_int_equal(await_orphans(), 0);
    assert_int_equal(run_kpick("verify log"), 2);
    assert_contains(complained, "cut short");
}

TEST(bad_requests_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"--shard 2/2", "expected I/N"},
        {"--shard 1", "expected I/N"},
        {"--arch gpu", "vulkan"},
        {"--serial gpu", "choose from cpu"},
        {"--exclude cpu:fill", "reason is required"},
        {"--exclude cpu:fill:x=why", "expected integers"},
        {"--log missing/log", "No such file"},
        {"--plugin missing.so", "cannot load"},
        {CHECKED " --arch cpu --op other", "choose from fill"},
        {CHECKED " --arch cpu --exclude cpu:fill:9=why", "matches no case"},
        {CHECKED " --arch cpu --costs missing", "No such file"},
        {CHECKED " --arch cpu --log /dev/full", "cannot write the log"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(check("", cases[i][0]), 2);
        assert_contains(complained, cases[i][1]);
    }
    assert_int_equal(check("", "--arch cuda"), 77);
}

TEST(junit_fails_a_run_that_executed_nothing)
{
    assert_int_equal(check("", CHECKED " --arch cpu --exclude cpu:fill=known --junit out.xml"), 1);
    assert_contains(read_file("out.xml"), "failures=\"1\"");
    assert_contains(read_file("out.xml"),
                    "<failure type=\"fail\" message=\"nothing was executed\"");
    assert_int_equal(
        check("", CHECKED " --arch cpu --exclude cpu:fill=known --shard 0/2 --junit out.xml"), 0);
    assert_null(strstr(read_file("out.xml"), "<failure"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        check_test(duplicates_count_separately_and_unsupported_apart),
        check_test(a_bundled_op_passes),
        check_test(each_fault_costs_one_case_and_is_named),
        check_test(a_hang_costs_one_case),
        check_test(outputs_are_poisoned_and_an_op_needs_a_check),
        check_test(a_device_is_held_to_the_reference_of_the_cpu),
        check_test(an_op_left_on_the_cpu_does_not_pass_for_a_device),
        check_test(a_mixed_plugins_cpu_cases_are_checked_beside_a_gpus),
        check_test(a_serial_arch_has_one_worker_and_threads_are_bounded),
        check_test(threads_add_the_threaded_impls),
        check_test(a_case_that_passes_only_on_a_rerun_is_flaky),
        check_test(exclusions_are_per_arch_and_counted),
        check_test(measured_costs_replace_the_estimates),
        check_test(junit_keeps_names_as_text),
        check_test(an_interruption_leaves_no_process_and_no_end_record),
        check_test(bad_requests_are_refused_with_the_cause),
        check_test(junit_fails_a_run_that_executed_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
