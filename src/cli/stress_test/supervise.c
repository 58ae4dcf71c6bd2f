/* Starts the workers and the load, watches them to the end, and keeps what they sent. */
#include <sys/mman.h>

#include "cli/stress_test/stress.h"
#include "evidence/writer.h"

static const uint64_t LOOK_EVERY_NS = 20 * MILLISECOND_NS, LOAD_LEASE_NS = 5 * SECOND_NS;
static worker workers[MAX_WORKERS];
static char failure[TEXT_BYTES];

static void calibrate(void *address)
{
    stress_board *board = *(stress_board **)address;
    const stress_settings *settings = board->settings;
    kpick_device *device = NULL;
    worker_step("calibrating %s", board->device->address);
    must(kpick_device_open(board->device->address, &device));
    must(spinner_open(device, settings->timeout_ns / 2));
    board->cost =
        calibrate_spin(same(settings->clock, "wall") || settings->host_impl ? KPICK_CLOCK_WALL
                                                                            : KPICK_CLOCK_DEFAULT);
    spinner_close();
    kpick_device_close(device);
}

/* Before any worker or load starts. */
static void prepare_gpu(stress_board *board)
{
    const probed_device *device = board->device;
    if (device->status != EXIT_HOLDS)
        format_text(failure, "cannot open %s: %s", device->address, device->reason);
    else if (same(board->settings->clock, "events") && device->event_resolution_ns <= 0)
        format_text(failure, "%s has no device events; use --clock wall", device->address);
    else if (!board->settings->work.in_iterations)
        COPY(failure,
             run_isolated(calibrate, &board, sizeof board, board->settings->timeout_ns, NULL)
                 .failure);
}

/* Gives whether it still runs. */
static bool attend(size_t index, uint64_t timeout_ns)
{
    worker *one = &workers[index];
    if (worker_attend(one, timeout_ns))
        return true;
    const char *name = TEXT("worker %zu (pid %d)", index + 1, (int)one->process.pid);
    const char *cause = one->state->failure;
    if (one->passed_ns)
        format_text(failure, "%s %s: no call ended in %s (--timeout)", name,
                    one->process.stopped ? "is stopped" : "hangs", TIME(timeout_ns));
    else if (!one->state->finished || one->process.status != 0)
        format_text(failure, "%s %s%s%s", name, worker_ending(one).text, *cause ? ": " : "", cause);
    return false;
}

static void watch(stress_board *board)
{
    const stress_settings *settings = board->settings;
    load_start(&settings->load, LOAD_LEASE_NS);
    for (size_t i = 0; i < settings->workers; i++)
        worker_start(&workers[i], take_runs, &board, sizeof board);
    for (bool is_running = true;
         is_running && !*failure &&
         (!settings->deadline_ns || monotonic_ns() < settings->deadline_ns);) {
        progress_show(board->finished_runs, settings->runs,
                      TEXT("runs, %" PRIu64 " wrong", (uint64_t)board->wrong_picks));
        sleep_ns(LOOK_EVERY_NS);
        const char *trouble = load_renew(LOAD_LEASE_NS);
        COPY(failure, trouble ? trouble : "");
        is_running = false;
        for (size_t i = 0; !*failure && i < settings->workers; i++)
            is_running |= attend(i, settings->timeout_ns);
        /* Last, since Ctrl-C also kills the children, and they are not to blame. */
        if (interruption())
            format_text(failure, "interrupted by signal %d (%s)", interruption(),
                        strsignal(interruption()));
    }
    progress_end();
    workers_end();
    load_stop();
}

static int64_t run_of(const json_t *evidence)
{
    return integer_in(json_object_get(evidence, "run"), "number");
}

/* As an evidence file of its own, which never replaces another. */
static void save_wrong_pick(const stress_board *board, json_t *evidence, json_t *saved)
{
    const char *folder =
        board->settings->save_folder ? board->settings->save_folder : getenv("TMPDIR");
    char path[2 * PATH_MAX];
    FILE *file = NULL;
    for (unsigned copy = 1; copy == 1 || (!file && errno == EEXIST); copy++) {
        snprintf(path, sizeof path, "%s/kpick-wrong-%s-run%" PRId64 "-%u.json",
                 folder && *folder ? folder : "/tmp", board->device->arch, run_of(evidence), copy);
        file = fopen(path, "wxe");
    }
    evidence_document document = document_start(file, path);
    document_add(&document, json_incref(evidence));
    if (document_finish(&document, stress_fields_json(board->settings, json_array())) == KPICK_OK) {
        json_array_append_new(saved, json_from_text(path));
        return;
    }
    complain("cannot save %s: %s", path, strerror(document.error));
    if (file)
        unlink(path);
}

/* In the order of the runs. Gives the paths of the wrong picks. */
static json_t *collect(const stress_board *board)
{
    json_t *sent = json_array(), *saved = json_array();
    for (worker *one = workers; one < workers + MAX_WORKERS && one->state; one++) {
        worker_attend(one, UINT64_MAX);
        for (json_t *evidence; (evidence = worker_message(one));) {
            size_t place = json_array_size(sent);
            while (place > 0 && run_of(json_array_get(sent, place - 1)) > run_of(evidence))
                place--;
            json_array_insert_new(sent, place, evidence);
        }
        worker_close(one);
    }
    size_t wrong = 0;
    FOR_ITEMS (evidence, sent)
        if (flag_in(evidence, "wrong_pick") && wrong++ < MAX_SAVED_PICKS)
            save_wrong_pick(board, evidence, saved);
    json_array_extend(board->settings->kept, sent);
    json_decref(sent);
    return saved;
}

json_t *stress_device(const stress_settings *settings, const probed_device *device)
{
    size_t size = sizeof(stress_board) + settings->runs * sizeof(stress_result);
    stress_board *board = allocate_shared(size);
    board->settings = settings;
    board->device = device;
    *failure = '\0';
    if (!device->is_cpu)
        prepare_gpu(board);
    uint64_t start_ns = monotonic_ns();
    if (!*failure)
        watch(board);
    uint64_t elapsed_ns = monotonic_ns() - start_ns;
    json_t *report = stress_report(board, failure, elapsed_ns, collect(board));
    munmap(board, size);
    return report;
}
