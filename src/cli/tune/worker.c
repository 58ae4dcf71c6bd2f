#include <kpick/evidence.h>
#include <kpick/ops.h>
#include <kpick/space.h>

#include "cli/tune/worker.h"

#include <errno.h>
#include <string.h>

#include "cli/base/children.h"
#include "cli/tune/cases.h"
#include "cli/tune/outcome.h"
#include "cli/tune/ranges.h"
#include "cli/tune/watched_ops.h"
#include "cli/workshop/workshop.h"
#include "support/error.h"
#include "support/monotonic.h"

static const char BETWEEN_CASES[] = "looking up a case or preparing its winner";

typedef struct {
    const worker_job *job;
    workshop shop;
    kpick_suite *suite;
    char last_impl[KPICK_MAX_NAME + 1]; /* to start in this turn */
    bool device_is_spoilt;
    const json_t *scouted; /* the one case of a range that this round is for; else NULL */
} worker;

static void stop(worker_state *state, exit_status status)
{
    state->status = status;
    snprintf(state->failure, sizeof state->failure, "%s", kpick_last_error());
}

static void send_entry(const worker_job *job, const char *key, json_t *entry)
{
    if (!job->journal)
        return;
    json_t *line = json_pack("{s:O}", key, entry);
    if (json_dumpf(line, job->journal, JSON_COMPACT) != 0 || fputc('\n', job->journal) == EOF ||
        fflush(job->journal) != 0) {
        error_record("cannot pass on a result: %s", strerror(errno));
        stop(job->state, EXIT_FAILED);
    }
    json_decref(line);
}

static case_key key_of(const kpick_case *which)
{
    return case_key_for(kpick_op_name(which->op), which->shape, kpick_op_rank(which->op));
}

static void start_trial(worker *self, const kpick_progress *news)
{
    const worker_job *job = self->job;
    if (news->first_run) {
        case_key key = key_of(news->current);
        json_t *entry = json_object_get(job->cases, key.text);
        /* Only the reference runs in spite of being excluded. */
        if (entry_blames(entry, news->impl)) {
            entry_fail(entry, "without the reference, no impl can be checked");
            send_entry(job, key.text, entry);
            job->state->needs_successor = true;
            return;
        }
    }
    snprintf(self->last_impl, sizeof self->last_impl, "%s", news->impl);
    job->state->is_point = news->point > 0;
    job->state->patience_ns = news->timeout_ns;
    worker_trial(job->state, news->impl, news->first_run);
}

static void end_turn(worker *self, const kpick_progress *news)
{
    const worker_job *job = self->job;
    case_key key = key_of(news->current);
    json_t *entry = json_object_get(job->cases, key.text);
    char cause[1024];
    snprintf(cause, sizeof cause, "%s", kpick_last_error());

    bool hung = news->status == KPICK_ERROR_TIMEOUT;
    self->device_is_spoilt = hung || news->status == KPICK_ERROR_DEVICE_LOST;
    bool blames_impl = self->device_is_spoilt && *self->last_impl;
    if (blames_impl)
        entry_add_fault(entry, self->last_impl, hung ? "hung" : "lost the device", cause,
                        job->state->is_point, hung ? job->request->timeout_ns : 0);
    kpick_decision *decision = NULL;
    if (!self->device_is_spoilt && !job->state->needs_successor &&
        kpick_suite_decision_get(self->suite, news->case_index, &decision) == KPICK_OK)
        entry_take_decision(entry, decision);
    if (decision && job->request->evidence && !entry_take_evidence(entry, decision)) {
        error_record("out of memory while keeping the evidence");
        stop(job->state, EXIT_FAILED);
    }
    kpick_decision_destroy(decision);
    if (news->status != KPICK_OK && !blames_impl)
        entry_fail(entry, cause);

    send_entry(job, key.text, entry);
    job->state->needs_successor |= self->device_is_spoilt;
    self->last_impl[0] = '\0';
    worker_step(job->state, "", BETWEEN_CASES);
}

static bool follow_progress(const kpick_progress *news, void *user)
{
    worker *self = user;
    worker_state *state = self->job->state;
    char note[96];
    snprintf(note, sizeof note, news->point ? "%.60s, point %llu" : "%.60s",
             kpick_op_name(news->current->op), (unsigned long long)news->point);
    progress_show(&state->meter, state->meter.total - news->case_count + news->cases_done, note);
    if (news->impl)
        start_trial(self, news);
    else
        end_turn(self, news);
    return !state->needs_successor && state->status == EXIT_HOLDS;
}

/* A provisional verdict gets another turn only under a budget, which had kept its first short. */
static bool needs_turn(const worker *self, const json_t *entry)
{
    if (self->scouted || json_object_get(entry, "up_to"))
        return entry == self->scouted;
    bool has_second = self->job->request->budget_ns;
    return !text_in(entry, "failure") &&
           (!text_in(entry, "winner") || (has_second && entry_is_provisional(entry)));
}

/* `usual` is the same case as the plugin listed it, with the cost that it stated, or NULL. */
static kpick_status add_case(worker *self, const json_t *entry, const kpick_case *usual)
{
    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(entry, shape);
    kpick_case desc = usual ? *usual : (kpick_case){.struct_size = sizeof desc};
    desc.op = op_named(self->shop.offered, text_in(entry, "op"));
    desc.shape = rank ? shape : NULL;
    desc.calls = number_in(entry, "calls");
    kpick_status status = kpick_suite_add_case(self->suite, &desc);
    const json_t *fault;
    for (size_t i = 0; status == KPICK_OK && (fault = entry_fault(entry, i)); i++)
        status = kpick_exclude_lost(desc.op, desc.shape, text_in(fault, "impl"),
                                    text_in(fault, "cause"), (uint64_t)number_in(fault, "lost_ns"));
    return status;
}

static kpick_status add_cases(worker *self)
{
    const worker_job *job = self->job;
    json_t *places = json_object(), *entry;
    const kpick_case *usual;
    for (size_t i = 0; (usual = kpick_suite_case_at(self->shop.offered, i)); i++)
        json_object_set_new(places, key_of(usual).text, json_integer((json_int_t)i));

    kpick_status status = KPICK_OK;
    const char *key;
    json_object_foreach(job->cases, key, entry)
    {
        if (status != KPICK_OK || !needs_turn(self, entry))
            continue;
        const json_t *place = json_object_get(places, key);
        size_t index = place ? (size_t)json_integer_value(place) : SIZE_MAX;
        worker_step(job->state, key, "adding it to the suite");
        status = add_case(self, entry, kpick_suite_case_at(self->shop.offered, index));
    }
    json_decref(places);
    return status;
}

/* Gives whether there can be another. */
static bool tune_round(worker *self)
{
    const tune_request *request = self->job->request;
    worker_state *state = self->job->state;
    kpick_suite_clear_cases(self->suite, NULL);
    if (add_cases(self) != KPICK_OK) {
        stop(state, EXIT_FAILED);
        return false;
    }
    kpick_tune_options options = {sizeof options, .progress = follow_progress, .user = self};
    if (request->budget_ns)
        options.budget_ns = share_of_time(request->start_ns + request->budget_ns, 1);
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    state->meter.total = json_object_size(self->job->cases);
    worker_step(state, "", BETWEEN_CASES);
    kpick_status status = kpick_suite_tune(self->suite, &options, &summary);
    /* A case's failure is in its entry. */
    if (status != KPICK_OK && status != KPICK_ERROR_CANCELLED && summary.failed == 0)
        stop(state, EXIT_FAILED);
    return !state->needs_successor && state->status == EXIT_HOLDS &&
           (!request->budget_ns || monotonic_ns() < request->start_ns + request->budget_ns);
}

static bool add_range_cases(const worker_job *job)
{
    json_t *added = ranges_next_cases(job->cases), *entry;
    const char *key;
    json_object_foreach(added, key, entry)
    {
        json_object_set(job->cases, key, entry);
        send_entry(job, key, entry);
    }
    bool has_any = json_object_size(added) > 0;
    json_decref(added);
    return has_any;
}

/* Under a budget, no one near tie in a range may take much of it. */
static void shorten_ties(worker *self, const json_t *entry)
{
    enum { SHARES = 50, USUAL_NS = 300000000 };
    kpick_op *op = op_named(self->shop.offered, text_in(entry, "op"));
    kpick_policy policy = {.struct_size = sizeof policy};
    uint64_t share_ns = self->job->request->budget_ns / SHARES;
    if (share_ns && kpick_op_get_policy(op, &policy) == KPICK_OK &&
        share_ns < (policy.tune_budget_ns ? policy.tune_budget_ns : USUAL_NS)) {
        policy.tune_budget_ns = share_ns;
        kpick_op_set_policy(op, &policy);
    }
}

/* Single shapes come first, and then the ranges' cases one by one. */
static void tune_cases(worker *self)
{
    const worker_job *job = self->job;
    if (kpick_suite_create(&self->suite) != KPICK_OK ||
        watched_ops_add(job->request, self->shop.offered, job->state, self->suite) != KPICK_OK) {
        stop(job->state, EXIT_FAILED);
        return;
    }
    job->state->meter = progress_start("cases", json_object_size(job->cases));
    while (tune_round(self)) {
        /* Looking for gaps takes time of its own once there are many cases. */
        while ((json_object_size(job->cases) < 64 || !ranges_cheapest_open(job->cases)) &&
               add_range_cases(job))
            continue;
        const json_t *next = ranges_cheapest_open(job->cases);
        if (!next || next == self->scouted)
            return;
        shorten_ties(self, next);
        self->scouted = next;
    }
}

static void list_cases(worker *self)
{
    const worker_job *job = self->job;
    worker_step(job->state, "", "listing the cases");
    if (cases_choose(job->request, self->shop.offered, job->cases) != KPICK_OK) {
        stop(job->state, EXIT_USAGE);
        return;
    }
    const char *key;
    json_t *entry;
    void *next;
    uint64_t place = UINT64_MAX;
    const json_t *range = NULL;
    json_object_foreach_safe(job->cases, next, key, entry)
    {
        /* A range stays with one rank. */
        place += !range || range != json_object_get(entry, "up_to");
        range = json_object_get(entry, "up_to");
        if (place % job->request->ranks == job->request->rank)
            send_entry(job, key, entry);
        else
            json_object_del(job->cases, key);
    }
}

void worker_run(const worker_job *job)
{
    /* Static, since what a spoilt device holds is kept until the process ends. */
    static worker self;
    self = (worker){.job = job};
    worker_state *state = job->state;
    workshop_request wanted = job->request->shop;
    if (job->request->dry_run)
        wanted.cache = NULL;
    exit_status opened = workshop_open(&wanted, kpick_ops_suite, state, &self.shop);
    if (opened != EXIT_HOLDS)
        stop(state, opened);
    else if (json_object_size(job->cases) == 0)
        list_cases(&self);
    if (state->status == EXIT_HOLDS && !job->request->dry_run)
        tune_cases(&self);

    /* Freeing anything would wait for work that may never end. */
    if (!self.device_is_spoilt) {
        worker_step(state, "", "destroying the ops");
        kpick_suite_destroy(self.suite);
        workshop_close(&self.shop);
    }
    fflush(stdout);
    state->finished = true;
}
