/* This process loads no plugin and no driver, so each fork of it is a fresh process to them. */
#include "cli/check/pool.h"

#include <poll.h>
#include <stdlib.h>

#include "cli/base/output.h"
#include "cli/check/worker.h"
#include "cli/check_log/estimate.h"
#include "support/error.h"
#include "support/monotonic.h"

enum { POLL_MS = 5 };

typedef struct {
    kpick_arch arch;
    int64_t cost_ns;
    size_t index;
} queued_case;

/* One arch's part of the queue. */
typedef struct {
    const queued_case *next;
    size_t left;
    size_t seats;
    case_result start_failure; /* once it has an error, the rest of the cases get it too */
} lane;

typedef struct {
    const queued_case *current; /* NULL: the seat is free */
    check_worker worker;
    bool is_ready; /* the worker has started up, and has the case */
    uint64_t waited_ns;
    uint64_t attempts;
    case_result first_result;
} seat;

typedef struct {
    const check_request *request;
    check_log *log;
    lane lanes[ARCH_SLOTS];
    seat *seats;
    size_t total;
} pool;

static json_t *text_or_null(const char *text)
{
    return json_from_text(*text ? text : NULL);
}

static kpick_status log_result(const pool *self, size_t index, const case_result *result,
                               uint64_t attempts, const char *flaky)
{
    return log_add_result(
        self->log,
        json_pack("{ss sI ss so so sI si si sI so}", "record", "result", "case", (json_int_t)index,
                  "status", case_status_names[result->status], "impl", text_or_null(result->impl),
                  "error", text_or_null(result->error), "elapsed_ns",
                  (json_int_t)bounded_amount((double)result->elapsed_ns), "impls_passed",
                  (int)result->impls_passed, "impls_unsupported", (int)result->impls_unsupported,
                  "attempts", (json_int_t)attempts, "flaky", text_or_null(flaky)));
}

static int by_arch_then_cost(const void *left, const void *right)
{
    const queued_case *a = left, *b = right;
    if (a->arch != b->arch)
        return a->arch < b->arch ? -1 : 1;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static kpick_status fill_queue(pool *self, queued_case *queue)
{
    size_t count = 0;
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < json_array_size(self->log->cases) && status == KPICK_OK; i++) {
        const json_t *listed = json_array_get(self->log->cases, i);
        if (integer_in(listed, "owner") != self->log->shard)
            continue;
        self->total++;
        const char *reason = text_in(listed, "excluded");
        if (reason) {
            case_result excluded = {0};
            result_blame(&excluded, CASE_EXCLUDED, NULL, reason);
            status = log_result(self, i, &excluded, 0, "");
        } else {
            queue[count++] = (queued_case){arch_named(text_in(listed, "arch")),
                                           integer_in(listed, "cost_ns"), i};
        }
    }
    qsort(queue, count, sizeof *queue, by_arch_then_cost);
    while (count-- > 0) {
        self->lanes[queue[count].arch].next = &queue[count];
        self->lanes[queue[count].arch].left++;
    }
    return status;
}

/* The one with the fewest workers. A serial arch wins a tie, since it cannot catch up later. */
static lane *neediest_lane(pool *self)
{
    lane *best = NULL;
    for (size_t arch = 0; arch < ARCH_SLOTS; arch++) {
        lane *each = &self->lanes[arch];
        bool is_serial = self->request->is_serial[arch];
        if (each->left == 0 || (is_serial && each->seats > 0))
            continue;
        if (!best || each->seats < best->seats || (each->seats == best->seats && is_serial))
            best = each;
    }
    return best;
}

static kpick_status begin_attempt(const pool *self, seat *place)
{
    place->waited_ns = 0;
    place->is_ready = place->worker.desk != NULL;
    if (place->is_ready) {
        check_worker_send(&place->worker, place->current->index);
        return KPICK_OK;
    }
    const char *named = place->current->arch == KPICK_ARCH_CPU ? NULL : self->request->arch;
    return check_worker_start(&place->worker, self->request,
                              named ? named : kpick_arch_name(place->current->arch),
                              self->log->cases);
}

/* Frees the seat if the lane has nothing left to run. */
static kpick_status take_next(const pool *self, seat *place, lane *from)
{
    kpick_status status = KPICK_OK;
    for (; from->left > 0 && *from->start_failure.error && status == KPICK_OK; from->left--)
        status = log_result(self, from->next++->index, &from->start_failure, 0, "");
    if (from->left == 0 || status != KPICK_OK) {
        check_worker_end(&place->worker);
        place->current = NULL;
        from->seats--;
        return status;
    }
    from->left--;
    place->current = from->next++;
    place->attempts = 0;
    return begin_attempt(self, place);
}

static kpick_status end_attempt(pool *self, seat *place)
{
    case_result result = place->worker.desk->result;
    lane *own = &self->lanes[place->current->arch];
    if (result.spoils_worker)
        check_worker_end(&place->worker);
    if (++place->attempts == 1)
        place->first_result = result;
    if (is_failure(result.status) && place->attempts <= self->request->reruns)
        return begin_attempt(self, place);
    if (!place->is_ready)
        own->start_failure = result;
    /* To decline on a rerun does not make up for a failure. */
    bool recovered =
        result.status == CASE_PASS && result.impls_declined <= place->first_result.impls_declined;
    if (!recovered)
        result = place->first_result;
    bool is_flaky = recovered && place->attempts > 1;
    kpick_status status = log_result(self, place->current->index, &result, place->attempts,
                                     is_flaky ? place->first_result.error : "");
    return status ? status : take_next(self, place, own);
}

/* Makes the result that of a worker which had noticed the trouble itself. */
static void assign_blame(seat *place, uint64_t deadline_ns)
{
    bool crashed = place->worker.process.ended;
    children_end(&place->worker.process, 1);
    worker_desk *desk = place->worker.desk;
    const char *culprit = *desk->state.impl ? desk->state.impl : NULL;
    char ending[128], cause[256];
    if (crashed)
        snprintf(ending, sizeof ending, "%s", child_ending_text(&place->worker.process).text);
    else
        snprintf(ending, sizeof ending, "had not finished the case after %s",
                 duration_text((double)deadline_ns).text);
    snprintf(cause, sizeof cause, "the worker %s%s%s", ending, culprit ? "" : ", while ",
             culprit ? "" : desk->state.step);
    result_blame(&desk->result, crashed ? CASE_CRASH : CASE_TIMEOUT, culprit, cause);
    desk->result.elapsed_ns = place->waited_ns;
    desk->result.spoils_worker = true;
}

static kpick_status attend(pool *self, seat *place, uint64_t slept_ns)
{
    place->waited_ns += slept_ns;
    child_poll(&place->worker.process);
    if (check_worker_has_answered(&place->worker))
        return place->is_ready ? end_attempt(self, place) : begin_attempt(self, place);
    uint64_t deadline_ns = place->is_ready ? self->request->timeout_ns : START_TIMEOUT_NS;
    if (interruption() || (!place->worker.process.ended && place->waited_ns <= deadline_ns))
        return KPICK_OK;
    assign_blame(place, deadline_ns);
    return end_attempt(self, place);
}

static kpick_status take_turn(pool *self)
{
    size_t jobs = self->request->jobs;
    struct pollfd channels[MAX_JOBS];
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < jobs && status == KPICK_OK; i++) {
        seat *place = &self->seats[i];
        lane *needy = place->current ? NULL : neediest_lane(self);
        if (needy) {
            needy->seats++;
            status = take_next(self, place, needy);
        }
        channels[i] = (struct pollfd){place->current ? place->worker.channel : -1, POLLIN, 0};
    }
    if (status != KPICK_OK)
        return status;
    uint64_t before_ns = monotonic_ns();
    poll(channels, jobs, POLL_MS);
    uint64_t slept_ns = counted_sleep_ns(before_ns, POLL_MS * MILLISECOND_NS);
    for (size_t i = 0; i < jobs && status == KPICK_OK; i++)
        if (self->seats[i].current)
            status = attend(self, &self->seats[i], slept_ns);
    return status;
}

static kpick_status drain(pool *self)
{
    progress meter = progress_start("cases", self->total);
    kpick_status status = KPICK_OK;
    size_t counted = 0, failed = 0;
    interruption_defer();
    while (status == KPICK_OK && counted < self->total) {
        status = interruption() ? error_set(KPICK_ERROR_CANCELLED, "interrupted") : take_turn(self);
        for (; counted < json_array_size(self->log->results); counted++)
            failed += is_failure(status_of(json_array_get(self->log->results, counted)));
        char note[32];
        snprintf(note, sizeof note, "%zu failed", failed);
        progress_show(&meter, counted, note);
    }
    progress_end(&meter);
    for (size_t i = 0; i < self->request->jobs; i++)
        check_worker_end(&self->seats[i].worker);
    return status;
}

kpick_status pool_run(const check_request *request, check_log *log)
{
    seat *seats = calloc(request->jobs, sizeof *seats);
    queued_case *queue = calloc(json_array_size(log->cases) + 1, sizeof *queue);
    pool self = {.request = request, .log = log, .seats = seats};
    kpick_status status =
        seats && queue ? fill_queue(&self, queue) : error_no_memory("queueing the cases");
    status = status ? status : drain(&self);
    free(queue);
    free(seats);
    return status;
}
