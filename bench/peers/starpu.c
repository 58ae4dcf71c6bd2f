/* StarPU as a peer process (see process.h): one CPU worker under the dmda scheduler. */
#include <ftw.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <starpu.h>

#include "cli/load/loop.h"
#include "support/monotonic.h"

enum { MOST_CALLS_IN_RACE = 100000 };

static uint64_t iterations[2];
static uint32_t race_number;
static int latest_run;

static void nothing(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

static void first(void **buffers, void *argument)
{
    nothing(buffers, argument);
    loop_run(iterations[latest_run = 0]);
}

static void second(void **buffers, void *argument)
{
    nothing(buffers, argument);
    loop_run(iterations[latest_run = 1]);
}

/* The history is kept by footprint, so each race calibrates from nothing. */
static uint32_t footprint_of_race(struct starpu_task *task)
{
    (void)task;
    return race_number;
}

static struct starpu_perfmodel history = {
    .type = STARPU_HISTORY_BASED, .footprint = footprint_of_race, .symbol = "two_impls"};
static struct starpu_codelet raced = {.cpu_funcs = {first, second}, .model = &history};
static struct starpu_codelet empty = {.cpu_funcs = {nothing}};

static bool submit(struct starpu_codelet *codelet, bool wait)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->synchronous = wait;
    return starpu_task_submit(task) == 0;
}

static bool time_calls(uint64_t calls, bool wait)
{
    uint64_t start_ns = monotonic_ns();
    for (uint64_t i = 0; i < calls; i++)
        if (!submit(&empty, wait))
            return false;
    starpu_task_wait_for_all();
    return printf("%f\n", (double)(monotonic_ns() - start_ns) / (double)calls) > 0;
}

static bool is_calibrated(void)
{
    struct starpu_task probe;
    starpu_task_init(&probe);
    probe.cl = &raced;
    struct starpu_perfmodel_arch *arch = starpu_worker_get_perf_archtype(0, 0);
    return !isnan(starpu_task_expected_length(&probe, arch, 0)) &&
           !isnan(starpu_task_expected_length(&probe, arch, 1));
}

/* The pick is what the scheduler runs next, once its model has a time for both impls. */
static bool race(uint64_t lead_in)
{
    race_number++;
    loop_run(lead_in);
    uint64_t start_ns = monotonic_ns();
    int calls = 0;
    do {
        if (++calls > MOST_CALLS_IN_RACE || !submit(&raced, true))
            return false;
    } while (!is_calibrated());
    uint64_t spent_ns = monotonic_ns() - start_ns;
    return submit(&raced, true) && printf("%d %" PRIu64 " %d\n", latest_run, spent_ns, calls) > 0;
}

static bool answer(char *request)
{
    const char *verb = strsep(&request, " ");
    uint64_t numbers[3] = {0};
    for (int i = 0; request && i < 3; i++)
        numbers[i] = strtoull(request, &request, 10);
    if (strcmp(verb, "race") == 0) {
        memcpy(iterations, numbers + 1, sizeof iterations);
        return race(numbers[0]);
    }
    bool wait = strcmp(verb, "calls") == 0;
    return (wait || strcmp(verb, "queued") == 0) && time_calls(numbers[0], wait);
}

static bool serve(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.sched_policy_name = "dmda";
    conf.ncpus = 1;
    conf.ncuda = conf.nopencl = conf.catch_signals = 0;
    if (starpu_init(&conf) != 0)
        return false;
    int major, minor, release;
    starpu_get_version(&major, &minor, &release);
    printf("%d.%d.%d, dmda, one CPU worker\n", major, minor, release);

    /* The worker polls for tasks, and would take a core from the other contenders. */
    bool sound = true;
    for (bool more = true; more && sound;) {
        char request[200];
        starpu_pause();
        more = fflush(stdout) == 0 && fgets(request, sizeof request, stdin);
        starpu_resume();
        sound = !more || answer(request);
    }
    starpu_shutdown();
    return sound;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    char folder[4096];
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kpick-starpu-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder)) {
        perror(folder);
        return 1;
    }
    /* An interrupted benchmark ends the input, and the folder is then removed. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    setenv("STARPU_PERF_MODEL_DIR", folder, 1);
    setenv("STARPU_SILENT", "1", 1);
    setenv("HWLOC_COMPONENTS", "-gl", 1); /* it would look for X displays */
    bool sound = serve();
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 && sound ? 0 : 1;
}
