#include "cli/stress_test/supervise.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/base/progress.h"
#include "cli/stress_test/worker.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/text.h"

static const uint64_t LOOK_EVERY_NS = 20 * MILLISECOND_NS;
static const uint64_t LOAD_LEASE_NS = 5 * SECOND_NS;

typedef struct {
    const stress_settings *settings;
    stress_board *board;
    running_load load;
    child workers[MAX_WORKERS];
    uint64_t heartbeats[MAX_WORKERS]; /* as last seen */
    uint64_t silent_ns[MAX_WORKERS];
} supervisor;

static kpick_status attend(supervisor *self, size_t index, uint64_t gap_ns)
{
    child *process = &self->workers[index];
    const worker_slot *slot = &self->board->workers[index];
    child_poll(process);
    if (process->ended && process->status == 0 && atomic_load(&slot->finished))
        return KPICK_OK;
    if (process->ended)
        return error_set(KPICK_ERROR_INVALID, "worker %zu (pid %d) %s%s%s", index + 1,
                         (int)process->pid, child_ending_text(process).text,
                         slot->failure[0] ? ": " : "", slot->failure);

    uint64_t heartbeat = atomic_load(&slot->heartbeat);
    bool silent = heartbeat == self->heartbeats[index];
    self->heartbeats[index] = heartbeat;
    self->silent_ns[index] = silent ? self->silent_ns[index] + gap_ns : 0;
    if (self->silent_ns[index] < self->settings->timeout_ns)
        return KPICK_OK;
    return error_set(KPICK_ERROR_LIMIT, "worker %zu (pid %d) %s: no call ended in %s (--timeout)",
                     index + 1, (int)process->pid, process->stopped ? "is stopped" : "hangs",
                     duration_text((double)self->settings->timeout_ns).text);
}

static kpick_status attend_all(supervisor *self, uint64_t gap_ns, bool *running)
{
    kpick_status status = load_renew(&self->load, LOAD_LEASE_NS);
    *running = false;
    for (size_t i = 0; status == KPICK_OK && i < self->settings->workers; i++) {
        status = attend(self, i, gap_ns);
        *running |= !self->workers[i].ended;
    }
    /* Last, since Ctrl-C also kills the children, and they are not to blame. */
    if (interruption())
        return error_set(KPICK_ERROR_INVALID, "interrupted by signal %d (%s)", interruption(),
                         strsignal(interruption()));
    return status;
}

static bool is_out_of_time(const stress_settings *settings)
{
    return settings->deadline_ns && monotonic_ns() >= settings->deadline_ns;
}

static kpick_status watch(supervisor *self)
{
    progress meter = progress_start("runs", self->settings->runs);
    kpick_status status = KPICK_OK;
    for (bool running = true; running && status == KPICK_OK && !is_out_of_time(self->settings);) {
        char note[40];
        snprintf(note, sizeof note, "%" PRIu64 " wrong", atomic_load(&self->board->wrong_picks));
        progress_show(&meter, atomic_load(&self->board->finished_runs), note);

        uint64_t start_ns = monotonic_ns();
        sleep_ns(LOOK_EVERY_NS);
        status = attend_all(self, counted_sleep_ns(start_ns, LOOK_EVERY_NS), &running);
    }
    progress_end(&meter);
    return status;
}

static kpick_status start_and_watch(supervisor *self, const char *arch, const stress_rig *rig)
{
    interruption_defer();
    kpick_status status = load_start(&self->settings->load, LOAD_LEASE_NS, &self->load);
    for (size_t i = 0; status == KPICK_OK && i < self->settings->workers && !interruption(); i++) {
        worker_job job = {self->settings, arch, rig, self->board, &self->board->workers[i]};
        status = child_start(&self->workers[i], worker_main, &job);
    }
    status = status ? status : watch(self);
    children_end(self->workers, self->settings->workers);
    load_stop(&self->load);
    return status;
}

static void collect(stress_board *board, const stress_settings *settings, stress_outcome *outcome)
{
    size_t happened = 0;
    for (uint64_t i = 0; i < settings->runs && i < atomic_load(&board->taken_runs); i++)
        if (board->results[i].verdict != KPICK_UNDECIDED)
            board->results[happened++] = board->results[i];
    outcome_add_up(outcome, board->results, happened);

    for (size_t i = 0; i < MAX_SAVED_PICKS; i++)
        if (atomic_load(&board->is_saved[i]))
            outcome->saved[outcome->saved_count++] = board->saved[i];
    memcpy(outcome->device, board->workers[0].device, sizeof outcome->device);
    for (size_t i = 0; i < settings->workers && !outcome->clock[0]; i++)
        memcpy(outcome->clock, board->workers[i].clock, sizeof outcome->clock);
}

void supervise_stress(const stress_settings *settings, const stress_rig *rig,
                      stress_outcome *outcome)
{
    size_t board_size = sizeof(stress_board) + settings->runs * sizeof(stress_result);
    supervisor self = {.settings = settings, .board = shared_memory_create(board_size)};
    uint64_t start_ns = monotonic_ns();
    kpick_status status = self.board ? start_and_watch(&self, outcome->arch, rig)
                                     : error_no_memory("starting the workers");
    outcome->elapsed_ns = monotonic_ns() - start_ns;
    if (status != KPICK_OK)
        snprintf(outcome->failure, sizeof outcome->failure, "%s", kpick_last_error());
    if (self.board)
        collect(self.board, settings, outcome);
    shared_memory_destroy(self.board, board_size);
}
