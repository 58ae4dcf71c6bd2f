#include <sys/socket.h>

#include "cli/check/check.h"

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
    worker busy;
    bool is_ready; /* the worker has started up, and has the case */
    uint64_t attempts;
    case_result first_result;
} seat;

static check_run *run;
static lane lanes[ARCH_SLOTS];
static seat seats[MOST_CHILDREN_AWAITED];

/* Takes the record. It flushes, so that a log outlasts its process. */
static void write_record(json_t *record)
{
    if (run->request.log && (!run->log || json_dumpf(record, run->log, JSON_COMPACT) != 0 ||
                             fputc('\n', run->log) == EOF || fflush(run->log) != 0))
        refuse("cannot write the log %.900s: %s", run->request.log, strerror(errno));
    json_decref(record);
}

static void log_result(size_t index, const case_result *result, uint64_t attempts,
                       const char *flaky)
{
    json_t *record =
        json_pack("{ss sI ss so so sI si si sI so}", "record", "result", "case", (json_int_t)index,
                  "status", case_status_names[result->status], "impl", json_from_text(result->impl),
                  "error", json_from_text(result->error), "elapsed_ns",
                  bounded_amount((double)result->elapsed_ns), "impls_passed",
                  (int)result->impls_passed, "impls_unsupported", (int)result->impls_unsupported,
                  "attempts", (json_int_t)attempts, "flaky", json_from_text(flaky));
    json_array_append(run->results, record);
    summary_add(&run->summary, json_array_get(run->cases, index), record);
    write_record(record);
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

/* Gives the number of the shard's cases. */
static size_t fill_queue(queued_case *queue)
{
    size_t count = 0;
    FOR_ITEMS (listed, run->cases) {
        if ((uint64_t)integer_in(listed, "owner") != run->request.shard)
            continue;
        case_result excluded = {0};
        if (text_in(listed, "excluded")) {
            result_blame(&excluded, CASE_EXCLUDED, NULL, text_in(listed, "excluded"));
            log_result(listed_at, &excluded, 0, "");
        } else {
            queue[count++] = (queued_case){arch_in(text_in(listed, "arch")),
                                           integer_in(listed, "cost_ns"), listed_at};
        }
    }
    qsort(queue, count, sizeof *queue, by_arch_then_cost);
    for (size_t i = count; i-- > 0; lanes[queue[i].arch].left++)
        lanes[queue[i].arch].next = &queue[i];
    return count + json_array_size(run->results);
}

/* The one with the fewest workers. A serial arch wins a tie, since it cannot catch up later. */
static lane *neediest_lane(void)
{
    lane *best = NULL;
    for (size_t arch = 0; arch < ARCH_SLOTS; arch++) {
        lane *each = &lanes[arch];
        bool is_serial = run->request.is_serial[arch];
        if (each->left == 0 || (is_serial && each->seats > 0))
            continue;
        if (!best || each->seats < best->seats || (each->seats == best->seats && is_serial))
            best = each;
    }
    return best;
}

static case_result *result_at(const seat *place)
{
    return &((check_job *)place->busy.state->data)->result;
}

static void begin_attempt(seat *place)
{
    kpick_arch arch = place->current->arch;
    check_job job = {run, .device = run->request.arch && arch != KPICK_ARCH_CPU
                                        ? run->request.arch
                                        : kpick_arch_name(arch)};
    place->is_ready = place->busy.state != NULL;
    if (!place->is_ready) {
        worker_start(&place->busy, check_in_worker, &job, sizeof job);
        return;
    }
    *result_at(place) = (case_result){0};
    send(place->busy.process.channel, &place->current->index, sizeof(size_t), MSG_NOSIGNAL);
}

/* Frees the seat if the lane has nothing left to run. */
static void take_next(seat *place, lane *from)
{
    for (; from->left > 0 && *from->start_failure.error; from->left--)
        log_result(from->next++->index, &from->start_failure, 0, "");
    place->current = from->left > 0 ? from->next++ : NULL;
    place->attempts = 0;
    if (place->current) {
        from->left--;
        begin_attempt(place);
    } else {
        worker_close(&place->busy);
        from->seats--;
    }
}

static void end_attempt(seat *place)
{
    case_result result = *result_at(place);
    lane *own = &lanes[place->current->arch];
    if (result.spoils_worker)
        worker_close(&place->busy);
    if (++place->attempts == 1)
        place->first_result = result;
    if (is_failure(result.status) && place->attempts <= run->request.reruns) {
        begin_attempt(place);
        return;
    }
    if (!place->is_ready)
        own->start_failure = result;
    /* To decline on a rerun does not make up for a failure. */
    bool recovered =
        result.status == CASE_PASS && result.impls_declined <= place->first_result.impls_declined;
    log_result(place->current->index, recovered ? &result : &place->first_result, place->attempts,
               recovered && place->attempts > 1 ? place->first_result.error : "");
    take_next(place, own);
}

/* Makes the result that of a worker which had noticed the trouble itself. */
static void assign_blame(const worker *lost, case_result *result)
{
    const worker_state *state = lost->state;
    const char *ending = lost->passed_ns
                             ? TEXT("had not finished the case after %s", TIME(lost->passed_ns))
                             : TEXT("%s", worker_ending(lost).text);
    if (state->finished)
        result_blame(result, CASE_FAIL, NULL, state->failure);
    else
        result_blame(
            result, lost->passed_ns ? CASE_TIMEOUT : CASE_CRASH, *state->impl ? state->impl : NULL,
            TEXT("the worker %s%s", ending, *state->impl ? "" : TEXT(", while %s", state->step)));
    result->elapsed_ns = lost->process.step_ns;
    result->spoils_worker = true;
}

static void attend(seat *place)
{
    bool is_running =
        worker_attend(&place->busy, place->is_ready ? run->request.timeout_ns : START_TIMEOUT_NS);
    json_t *answer = worker_message(&place->busy);
    if (interruption())
        give_up(EXIT_FAILED, "interrupted");
    if (!is_running)
        assign_blame(&place->busy, result_at(place));
    if (!is_running || (answer && place->is_ready))
        end_attempt(place);
    else if (answer)
        begin_attempt(place);
    json_decref(answer);
}

void pool_run(check_run *whole)
{
    run = whole;
    const check_request *request = &run->request;
    run->results = json_array();
    run->log = request->log ? fopen(request->log, "we") : NULL;
    write_record(json_pack("{ss ss si ss si si sI sO sO}", "record", "header", "format", LOG_FORMAT,
                           "version", LOG_VERSION, "kpick", kpick_version(), "shard",
                           (int)request->shard, "shards", (int)request->shards, "cases",
                           (json_int_t)json_array_size(run->cases), "devices", run->devices,
                           "build", run->build));
    FOR_ITEMS (listed, run->cases)
        write_record(json_incref(listed));
    queued_case *queue = allocate(json_array_size(run->cases), sizeof *queue);
    for (size_t total = fill_queue(queue); json_array_size(run->results) < total;) {
        child *processes[LENGTH_OF(seats)];
        for (size_t i = 0; i < request->jobs; i++) {
            lane *needy = seats[i].current ? NULL : neediest_lane();
            if (needy && ++needy->seats)
                take_next(&seats[i], needy);
            processes[i] = &seats[i].busy.process;
        }
        children_await(processes, request->jobs);
        for (size_t i = 0; i < request->jobs; i++)
            if (seats[i].current)
                attend(&seats[i]);
        progress_show(json_array_size(run->results), total,
                      TEXT("cases, %" PRIu64 " failed", run->summary.failures));
    }
    progress_end();
    free(queue);
    write_record(json_pack("{ss sI}", "record", "end", "results",
                           (json_int_t)json_array_size(run->results)));
    if (run->log && fclose(run->log) != 0)
        refuse("cannot write the log %.900s: %s", request->log, strerror(errno));
}
