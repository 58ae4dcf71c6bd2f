/* kpick tune: plugins, the cache, and impls that misbehave. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch.h"

#define TUNE "tune --plugin libfaulty.so"
#define tune_test(test) cmocka_unit_test_setup_teardown(test, set_up, leave_scratch)

static int set_up(void **state)
{
    static const char *const unset[] = {"KPICK_TEST_FAULT", "KPICK_CACHE",         "KPICK_FORCE",
                                        "KPICK_SHAPE_LOG",  "KPICK_SHIPPED_CACHE", "XDG_CACHE_HOME",
                                        "LD_LIBRARY_PATH"};
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        unsetenv(unset[i]);
    char scratch[PATH_MAX];
    if (enter_scratch(state) != 0 || !getcwd(scratch, sizeof scratch))
        return -1;
    link_built("tests/cli/libfaulty_plugin.so", "libfaulty.so");
    return setenv("HOME", scratch, 1) || setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

static json_t *report;

static int tune(const char *fault, const char *options)
{
    char arguments[256];
    snprintf(arguments, sizeof arguments, TUNE " --json%s%s", *options ? " " : "", options);
    setenv("KPICK_TEST_FAULT", fault, 1);
    int status = run_kpick(arguments);
    assert_int_equal(await_orphans(), 0);
    report = printed_json();
    return status;
}

static json_t *case_at(size_t index)
{
    return json_array_get(json_object_get(report, "cases"), index);
}

static int total(const char *name)
{
    int count = 0;
    assert_unpacks(report, "{s:{s:i}}", "summary", name, &count);
    return count;
}

static void assert_won(size_t index, const char *source)
{
    assert_string_equal(text_of(case_at(index), "winner"), "fast");
    assert_string_equal(text_of(case_at(index), "source"), source);
}

static void assert_blamed(const char *impl, const char *fault, const char *cause)
{
    json_t *blamed = find_by(json_object_get(case_at(1), "faults"), "impl", impl);
    assert_string_equal(text_of(blamed, "fault"), fault);
    assert_contains(text_of(blamed, "cause"), cause);
    assert_int_equal(total("faults"), 1);
}

/* The others still race, and a second run remembers the fault without meeting it again. */
static void assert_survived(const char *fault, const char *options, const char *word,
                            const char *cause)
{
    assert_int_equal(tune(fault, options), 1);
    assert_blamed("faulty", word, cause);
    for (size_t i = 0; i < 3; i++)
        assert_won(i, "raced");

    assert_int_equal(tune(fault, options), 1);
    assert_blamed("faulty", strcmp(word, "rejected") == 0 ? word : "failed", cause);
    assert_int_equal(total("trials"), 0);
}

static void assert_only_its_case_failed(const char *cause)
{
    assert_contains(text_of(case_at(1), "failure"), cause);
    assert_won(0, "raced");
    assert_won(2, "raced");
}

TEST(a_second_run_is_warm)
{
    assert_int_equal(tune("", ""), 0);
    assert_int_equal(total("raced"), 3);
    assert_true(total("trials") > 0);
    assert_contains(read_file(".cache/kpick/cache.jsonl"), "\"fast\"");

    assert_int_equal(tune("reference:abort", "--no-isolate"), 0);
    assert_int_equal(total("trials"), 0);
    assert_won(1, "cached");

    assert_int_equal(tune("", "--tag other --shape 2 --op fill"), 0);
    assert_won(0, "raced");
}

TEST(the_table_names_winners_faults_and_the_cache)
{
    setenv("KPICK_TEST_FAULT", "impl:fail", 1);
    assert_int_equal(run_kpick(TUNE " --cache new/mine.jsonl"), 1);
    assert_contains(printed, "  op    shape  winner  verdict  source  ");
    assert_contains(printed, "  fill  {2}    fast    clear    raced  ");
    assert_contains(printed, "fill {2}: impl \"faulty\" failed: ");
    assert_contains(printed, "no ?[31mluck");
    assert_contains(printed, "cache:  new/mine.jsonl\n");
    assert_null(strchr(complained, '\033'));
    assert_contains(read_file("new/mine.jsonl"), "\"fast\"");
}

TEST(a_range_outlives_a_crash_and_is_warm_the_next_time)
{
    assert_int_equal(tune("impl:crash", "--op fill --shape 1..5"), 1);
    assert_int_equal(total("raced"), 3);
    assert_blamed("faulty", "crashed", "signal 11");
    assert_int_equal(json_array_size(json_object_get(report, "crossovers")), 0);
    tune("impl:crash", "--op fill --shape 1..5");
    assert_int_equal(total("trials"), 0);
}

TEST(a_wrong_impl_is_rejected)
{
    assert_survived("impl:wrong", "", "rejected", "does not match the reference");
}

TEST(an_impl_that_crashes_is_named)
{
    assert_survived("impl:crash", "", "crashed", "signal 11");
}

TEST(an_impl_that_aborts_is_named)
{
    assert_survived("later run:abort", "", "crashed", "signal 6");
}

TEST(a_crash_in_release_is_not_blamed_on_the_winner)
{
    assert_int_equal(tune("release:crash", ""), 1);
    assert_blamed("faulty", "crashed", "signal 11");
    assert_string_equal(text_of(case_at(1), "winner"), "fast");
}

TEST(an_impl_that_exits_is_named)
{
    assert_survived("impl:exit", "", "crashed", "exited with status 0");
}

TEST(an_impl_that_never_returns_is_named)
{
    assert_survived("later run:hang", "--timeout 1s", "hung", "had not returned after 1.00 s");
}

TEST(a_first_run_has_longer)
{
    assert_int_equal(tune("impl:hang", "--timeout 200ms"), 1);
    assert_blamed("faulty", "hung", "had not returned after 2.40 s");
}

static void use_simulated_cuda(void)
{
    link_built("tests/drivers/simulated", "drivers");
    setenv("LD_LIBRARY_PATH", "drivers", 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST(a_kernel_that_loses_the_device_is_named)
{
    use_simulated_cuda();
    assert_int_equal(tune("kernel:fault", "--arch cuda --no-isolate --cache other"), 1);
    assert_blamed("faulty", "lost the device", "is lost");
    assert_contains(complained, "drop --no-isolate");
    assert_survived("kernel:fault", "--arch cuda", "lost the device", "is lost");
}

TEST(a_kernel_that_times_out_is_named)
{
    use_simulated_cuda();
    assert_survived("kernel:hang", "--arch cuda --timeout 200ms", "hung", "");
}

TEST(a_reference_that_crashes_fails_its_case)
{
    assert_int_equal(tune("reference:crash", ""), 1);
    assert_blamed("reference", "crashed", "signal 11");
    assert_only_its_case_failed("reference");
}

TEST(trouble_with_arguments_blames_no_impl)
{
    static const char *const cases[][2] = {
        {"make_args:crash", "outside any impl, while making its arguments, the worker was killed"},
        {"make_args:fail", "making its arguments failed with code 5"},
        {"free_args:abort", "outside any impl, while freeing its arguments"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unlink("cache");
        assert_int_equal(tune(cases[i][0], "--cache cache"), 1);
        assert_only_its_case_failed(cases[i][1]);
        assert_int_equal(total("faults"), 0);
    }
}

TEST(trouble_in_a_plugins_init_ends_the_command)
{
    static const char *const cases[][2] = {
        {"init:crash", "while running kpick_plugin_init, the worker was killed by signal 11"},
        {"init:exit", "while running kpick_plugin_init, the worker exited with status 0"},
        {"init:fail", "running kpick_plugin_init failed: no licence"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("KPICK_TEST_FAULT", cases[i][0], 1);
        assert_int_equal(run_kpick(TUNE), 1);
        assert_contains(complained, cases[i][1]);
    }
    setenv("KPICK_TEST_FAULT", "init:hang", 1);
    assert_int_equal(run_kpick(TUNE " --timeout 10ms"), 1);
    assert_contains(complained, "outside any impl");
    assert_contains(complained, "had not returned");
}

TEST(running_out_of_budget_is_no_failure)
{
    assert_int_equal(tune("", "--shape fill,2"), 0);
    assert_int_equal(tune("", "--budget 1ns"), 0);
    assert_won(1, "cached");
    assert_int_equal(total("unfinished"), 2);
    assert_int_equal(total("trials"), 0);
}

TEST(a_fresh_worker_gets_no_fresh_budget)
{
    assert_int_equal(
        tune("later run:hang", "--budget 2s --timeout 2s --shape fill,2 --shape fill,3"), 1);
    assert_int_equal(total("faults"), 1);
    assert_int_equal(total("unfinished"), 2);
}

TEST(an_interruption_keeps_what_was_finished)
{
    setenv("KPICK_TEST_FAULT", "impl:hang", 1);
    pid_t command = start_kpick(TUNE " --json", -1);
    while (access("hanging", F_OK) != 0) {
        assert_int_equal(waitpid(command, NULL, WNOHANG), 0);
        usleep(2000);
    }
    kill(-command, SIGINT);
    assert_int_equal(finish_kpick(command), -SIGINT);
    assert_int_equal(await_orphans(), 0);
    report = printed_json();
    assert_won(0, "raced");
    assert_int_equal(total("faults"), 0);

    assert_int_equal(tune("", ""), 0);
    assert_won(0, "cached");
}

TEST(the_environment_does_not_steer_it)
{
    assert_int_equal(tune("", "--cache shipped"), 0);
    setenv("KPICK_SHIPPED_CACHE", "shipped", 1);
    setenv("KPICK_FORCE", "fill:reference", 1);
    setenv("KPICK_SHAPE_LOG", "log.csv", 1);
    setenv("KPICK_CACHE", "chosen", 1);
    assert_int_equal(tune("", ""), 0);
    assert_won(0, "raced");
    assert_contains(read_file("chosen"), "\"fast\"");
    assert_int_not_equal(access("log.csv", F_OK), 0);
}

TEST(with_no_home_it_says_so_and_goes_on)
{
    unsetenv("HOME");
    assert_int_equal(tune("impl:crash", ""), 1);
    assert_contains(complained, "there is no HOME");
    assert_true(json_is_null(json_object_get(report, "cache")));
    assert_int_equal(total("raced"), 3);
}

TEST(a_plugins_output_stays_out_of_the_results)
{
    assert_int_equal(tune("init:print", "--dry-run"), 0);
    assert_contains(complained, "a plugin's chatter");
    assert_int_equal(tune("init:print", "--dry-run --no-isolate"), 0);
    assert_contains(complained, "a plugin's chatter");
    assert_int_not_equal(access(".cache", F_OK), 0);
}

TEST(a_plugin_linked_against_the_library_needs_no_copy_of_it)
{
    link_built("examples/libplugin.so", "libplugin.so");
    assert_int_equal(run_kpick("tune --plugin libplugin.so --shape 9x70 --shape 1,0 --json"), 1);
    report = printed_json();
    assert_true(json_is_true(json_object_get(case_at(0), "verified")));
    assert_contains(text_of(case_at(1), "failure"), "sizes go from 1");
}

TEST(wrong_usage_names_the_cause)
{
    link_built("tests/cli/libunresolved_plugin.so", "unresolved.so");
    link_built("tests/drivers/simulated/libcuda.so.1", "foreign.so");
    write_file("text.so", "text", 4);
    static const char *const cases[][2] = {
        {"tune --plugin libm.so.6", "./libm.so.6: cannot open shared object file"},
        {"tune --plugin text.so", "cannot load the plugin: ./text.so: "},
        {"tune --plugin unresolved.so", "undefined symbol: defined_nowhere"},
        {"tune --plugin foreign.so", "foreign.so exports no kpick_plugin_init"},
        {"tune --op gemm", "there is no op \"gemm\"; choose from sgemm, rmsnorm, saxpy"},
        {"tune --arch metal", "or cpu, vulkan, cuda or hip"},
        {"tune --budget 2", "units ns, us"},
        {"tune --cache .", "Is a directory"},
        {"tune --tag \033", "holds a control code"},
        {TUNE " --threads 2", "for the bundled ops on the cpu"},
        {TUNE " --op flush", "no usual cases"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int status = run_kpick(cases[i][0]);
        assert_contains(complained, cases[i][1]);
        assert_int_equal(status, 2);
        assert_string_equal(printed, "");
    }
    assert_int_equal(run_kpick("tune --arch vulkan"), 77);
    assert_int_equal(run_kpick("tune --arch cpu:1"), 77);
}

TEST(a_terminal_gets_a_bar)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(master >= 0 && unlockpt(master) == 0);
    assert_int_equal(symlink(ptsname(master), "stderr"), 0);
    setenv("TERM", "xterm", 1);
    pid_t command = start_kpick(TUNE, -1);
    char text[8192];
    FILE *screen = fdopen(master, "r");
    text[fread(text, 1, sizeof text - 1, screen)] = '\0';
    assert_int_equal(unlink("stderr"), 0);
    assert_int_equal(finish_kpick(command), 0);
    fclose(screen);
    assert_contains(text, "] 0 of 3 cases, fill");
}

static void assert_bundled_ops_are_tuned(const char *arch)
{
    char arguments[128];
    snprintf(arguments, sizeof arguments,
             "tune --json --shape 8,8,8 --shape 64 --evidence run.json --arch %s", arch);
    assert_int_equal(run_kpick(arguments), 0);
    report = printed_json();
    assert_string_equal(text_of(case_at(0), "op"), "sgemm");
    assert_string_equal(text_of(case_at(1), "op"), "saxpy");
    assert_int_equal(total("unfinished"), 0);
    assert_true(json_is_true(json_object_get(case_at(0), "verified")));
    json_t *file = json_load_file("run.json", 0, NULL),
           *decisions = json_object_get(file, "decisions");
    assert_string_equal(text_of(find_by(decisions, "op", "sgemm"), "shape_names"), "m,n,k");
    assert_string_equal(text_of(find_by(decisions, "op", "saxpy"), "shape_names"), "n");
    json_decref(file);
}

TEST(the_bundled_ops_are_tuned_on_the_cpu)
{
    assert_bundled_ops_are_tuned("cpu");
}

TEST(threads_add_impls_to_the_bundled_ops)
{
    need_built("openmp");
    setenv("KPICK_LOG", "debug", 1);
    int status = run_kpick("tune --op sgemm --shape 8,8,8 --threads 2");
    unsetenv("KPICK_LOG");
    assert_int_equal(status, 0);
    assert_contains(complained, "_2_threads");
}

TEST(the_bundled_ops_are_tuned_on_vulkan)
{
    need_lavapipe();
    need_kernels("vulkan");
    show_vulkan();
    assert_bundled_ops_are_tuned("vulkan");
}

TEST(a_killed_worker_is_not_held_against_the_impl)
{
    assert_int_equal(tune("impl:kill", ""), 1);
    assert_only_its_case_failed("lack of memory");
    assert_int_equal(total("faults"), 0);
    assert_int_equal(tune("", ""), 0);
    assert_won(1, "raced");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(a_second_run_is_warm),
        tune_test(the_table_names_winners_faults_and_the_cache),
        tune_test(a_range_outlives_a_crash_and_is_warm_the_next_time),
        tune_test(a_wrong_impl_is_rejected),
        tune_test(an_impl_that_crashes_is_named),
        tune_test(an_impl_that_aborts_is_named),
        tune_test(an_impl_that_exits_is_named),
        tune_test(a_crash_in_release_is_not_blamed_on_the_winner),
        tune_test(an_impl_that_never_returns_is_named),
        tune_test(a_first_run_has_longer),
        tune_test(a_kernel_that_loses_the_device_is_named),
        tune_test(a_kernel_that_times_out_is_named),
        tune_test(a_reference_that_crashes_fails_its_case),
        tune_test(trouble_with_arguments_blames_no_impl),
        tune_test(trouble_in_a_plugins_init_ends_the_command),
        tune_test(running_out_of_budget_is_no_failure),
        tune_test(a_fresh_worker_gets_no_fresh_budget),
        tune_test(an_interruption_keeps_what_was_finished),
        tune_test(the_environment_does_not_steer_it),
        tune_test(with_no_home_it_says_so_and_goes_on),
        tune_test(a_plugins_output_stays_out_of_the_results),
        tune_test(a_plugin_linked_against_the_library_needs_no_copy_of_it),
        tune_test(wrong_usage_names_the_cause),
        tune_test(a_terminal_gets_a_bar),
        tune_test(the_bundled_ops_are_tuned_on_the_cpu),
        tune_test(threads_add_impls_to_the_bundled_ops),
        tune_test(the_bundled_ops_are_tuned_on_vulkan),
        tune_test(a_killed_worker_is_not_held_against_the_impl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
