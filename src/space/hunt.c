#include "space/hunt.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "dispatch/agreement.h"
#include "dispatch/lookup.h"
#include "search/search.h"
#include "space/finalists.h"
#include "space/logbook.h"
#include "space/probe.h"
#include "space/shortlist.h"
#include "support/guard.h"
#include "support/lock.h"
#include "support/random.h"
#include "support/text.h"

/* ---- The budget ---------------------------------------------------------------------------- */

typedef struct {
    uint64_t points;
    double ns;
} budget;

/* Of a policy's budget, so that the race has some too. */
static const double SEARCHES_SHARE = 0.9;

static double count_spaces(const impl *from)
{
    double count = 0;
    for (const impl *each = first_space(from); each; each = first_space(each->next))
        count++;
    return count;
}

/* Needs the lock. */
static budget budget_for(const kpick_op *op, const impl *listed)
{
    const budget usual = {200, 120e9};
    uint64_t most = listed->space->max_points;
    double set_ns = SEARCHES_SHARE * (double)op->policy.tune_budget_ns;
    if (most)
        return (budget){most < KPICK_MAX_POINTS ? most : KPICK_MAX_POINTS, HUGE_VAL};
    return (budget){usual.points, (set_ns > 0 ? set_ns : usual.ns) / count_spaces(op->impls)};
}

/* By time, once a point as dear as the others would pass it. */
static bool is_spent(const search_log *log, budget allowed)
{
    return log->is_exhausted || log->count >= allowed.points ||
           (log->count > 0 && log->spent_ns * (1 + 1 / (double)log->count) > allowed.ns);
}

/* Where nothing worked, the cause may have been a missing compiler. Needs the lock. */
static bool is_void(const kpick_op *op, const search_log *log, const impl *listed)
{
    return !log || log->grid != space_of(listed)->grid ||
           (log->count && !log->finalist_count && is_spent(log, budget_for(op, listed)));
}

bool hunt_is_due(const shape_record *record, const impl *listed)
{
    kpick_op *op = record->op;
    logbook_lock(op, listed);
    const search_log *log = logbook_find(op, listed, record->shape);
    size_t standing = 0;
    for (const candidate *each = record->candidates; each; each = each->next)
        standing += each->impl->family == listed && each->is_searched && !each->is_retired &&
                    !candidate_is_out_for_good(each);
    bool is_due = !points_are_excluded(record, listed) &&
                  (is_void(op, log, listed) || !is_spent(log, budget_for(op, listed)) ||
                   standing < log->finalist_count);
    pthread_mutex_unlock(op->lock);
    return is_due;
}

/* ---- One search ---------------------------------------------------------------------------- */

typedef struct {
    tuning *job;
    const impl *listed;
    bool only_reviews; /* the finalists, since this job has searched already */
    budget allowed;
    shape_grid view;
    search *model;
    search_log log;
    size_t rows_saved;
    found_points *seeds;
    size_t seeds_tried, failures_in_a_row;
    bool has_tried; /* a point */
    prober probes;
    built_points built;
    unsigned fork_generation;
    kpick_status status;
} hunt;

static uint64_t mix(uint64_t digest, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = random_next(&digest) + (uint64_t)values[i];
    return random_next(&digest);
}

/* The ranks of a collective op go on from a log only if they all have it. */
static kpick_status agree_on_log(hunt *self, bool has_memory)
{
    search_log *log = &self->log;
    uint64_t digest = mix(log->is_exhausted, log->values, log->count * log->rank);
    for (size_t i = 0; i < log->count; i++)
        digest = mix(digest, &(int64_t){llround(log->results[i].cost_ns)}, 1);
    uint64_t values[] = {digest, ~digest, log->grid, ~log->grid, !has_memory};
    const kpick_op *op = self->job->work.op;
    kpick_status status = agree_on_greatest(op, values, 5);
    if (status == KPICK_OK && values[2] != ~values[3])
        return error_set(KPICK_ERROR_DISAGREEMENT, "%s: the ranks differ in the space \"%s\"",
                         op->name, self->listed->desc.name);
    if (values[0] != ~values[1]) {
        search_log_clear(log);
        log->grid = values[2];
    }
    return status == KPICK_OK && values[4] ? error_no_memory("searching, on some rank") : status;
}

static kpick_status begin(hunt *self)
{
    const shape_record *record = self->job->record;
    kpick_op *op = record->op;
    search_log *log = &self->log;
    uint64_t seed = mix(op->context->seed, record->shape, op->rank) + self->view.family->grid;
    self->seeds = shortlist_gather(record, self->listed, true);
    logbook_lock(op, self->listed);
    const search_log *known = logbook_find(op, self->listed, record->shape);
    bool is_kept = known && (self->only_reviews || !is_void(op, known, self->listed));
    /* A search that found nothing is not repeated point for point. */
    if (known && !is_kept && !known->finalist_count)
        seed = mix(seed, known->values, known->count * known->rank);
    self->model = search_create(grid_of(&self->view), seed);
    bool has_memory = self->model && self->seeds && (!is_kept || search_log_copy(log, known));
    self->allowed = budget_for(op, self->listed);
    double *race_ns = &self->job->control->most_for_close_impls_ns;
    double left_ns = (1 - SEARCHES_SHARE) * (double)op->policy.tune_budget_ns;
    if (left_ns > 0 && !self->listed->space->max_points)
        *race_ns = *race_ns > 0 ? fmin(*race_ns, left_ns) : left_ns;
    pthread_mutex_unlock(op->lock);

    log->grid = self->view.family->grid;
    /* One hang at its full deadline would leave nothing for the rest. */
    double most_charge_ns = self->allowed.ns / 4;
    has_memory = has_memory && finalists_note_losses(record, self->listed, most_charge_ns, log);
    kpick_status status = op->is_collective ? agree_on_log(self, has_memory) : KPICK_OK;
    for (size_t i = 0; status == KPICK_OK && has_memory && i < log->count; i++) {
        const int64_t *point = search_log_point(log, i);
        if (log->results[i].outcome == POINT_TIMED && !op->buckets && !op->is_collective &&
            !search_is_new(self->model, point))
            log->results[i] = (point_result){.outcome = POINT_FAILED};
        if (log->results[i].outcome == POINT_TIMED)
            probe_note_build(&self->probes, log->results[i].build_ns);
        has_memory =
            search_add(self->model, point,
                       log->results[i].outcome == POINT_TIMED ? log->results[i].cost_ns : 0);
    }
    finalists_choose(log);
    self->probes.best_ns = log->finalist_count ? log->results[*log->finalists].cost_ns : 0;
    self->rows_saved = log->count;
    return status == KPICK_OK && !has_memory ? error_no_memory("searching") : status;
}

/* The best of each neighbour first, and then their runners-up. */
static bool next_seed(hunt *self, int64_t *point)
{
    enum { MOST_SEEDS = 6 };
    const found_points *seeds = self->seeds;
    while (self->seeds_tried < 2 * seeds->count && self->log.count < MOST_SEEDS) {
        size_t turn = self->seeds_tried++, row = turn % seeds->count;
        memcpy(point, seeds->rows[row].point, self->log.rank * sizeof *point);
        if ((turn >= seeds->count || seeds->rows[row].is_best) && search_is_new(self->model, point))
            return true;
    }
    return false;
}

/* One rank's choice holds for all, and so does any rank's wish to stop. */
static bool agree_on_point(hunt *self, bool goes_on, int64_t *point)
{
    const kpick_op *op = self->job->work.op;
    uint64_t own = goes_on ? mix(0, point, self->log.rank) : 0, bids[] = {!goes_on, own};
    self->status = agree_on_greatest(op, bids, 2);
    for (size_t i = 0; i < self->log.rank && self->status == KPICK_OK && !bids[0]; i++) {
        uint64_t value = goes_on && bids[1] == own ? (uint64_t)point[i] : 0;
        self->status = agree_on_greatest(op, &value, 1);
        point[i] = (int64_t)value;
    }
    return self->status == KPICK_OK && !bids[0];
}

static bool choose(hunt *self, int64_t *point)
{
    bool goes_on = !is_spent(&self->log, self->allowed);
    if (goes_on && !next_seed(self, point) && !search_next(self->model, point)) {
        self->log.is_exhausted = true;
        goes_on = false;
    }
    return self->job->work.op->is_collective ? agree_on_point(self, goes_on, point) : goes_on;
}

static void tell(const hunt *self, const candidate *who, point_result result)
{
    const shape_record *record = self->job->record;
    log_message(&record->op->context->log, KPICK_LOG_INFO,
                "%s %s: point %" PRIu64 ", \"%s\": %s%s%s", RECORD_LABEL(record),
                self->probes.number, who->impl->desc.name,
                result.cost_ns > 0 ? duration_text(result.cost_ns).text : self->probes.fault,
                result.cost_ns > 0 ? ", built in " : "",
                result.cost_ns > 0 ? duration_text(result.build_ns).text : "");
}

/* If a process went on from this same log and never came back, it was this point that ended it. */
static bool ended_last_try(hunt *self)
{
    const shape_record *record = self->job->record;
    bool is_first = !self->has_tried, was_resuming = self->log.is_resuming;
    self->has_tried = true;
    self->log.is_resuming = is_first && !was_resuming && !record->op->is_collective;
    if (self->log.is_resuming)
        logbook_put(record->op, self->listed, record->shape, &self->log);
    self->log.is_resuming = false;
    return is_first && was_resuming && !record->op->is_collective;
}

static void try_point(hunt *self, const int64_t *point)
{
    search_log *log = &self->log;
    candidate *who = built_add(&self->built, self->job->record, self->listed, point);
    point_result result = {0};
    self->probes.number = log->count + 1;
    if (!who) {
        self->status = error_no_memory("searching");
    } else if (ended_last_try(self)) {
        result.outcome = POINT_CRASHED;
        snprintf(self->probes.fault, sizeof self->probes.fault, "an earlier process ended in it");
    } else {
        self->status = probe_point(&self->probes, who, &result);
    }
    if (result.outcome == POINT_CRASHED ||
        (self->status == KPICK_OK && !self->job->control->stopped)) {
        tell(self, who, result);
        if (!search_add(self->model, point, result.cost_ns) || !search_log_add(log, point, result))
            self->status = error_no_memory("searching");
        self->failures_in_a_row = result.outcome == POINT_FAILED ? self->failures_in_a_row + 1 : 0;
        finalists_choose(log);
    }
    built_release(&self->built, log);
}

/* After many failures in a row the best point is built again. If it fails too, the fault is not the
 * points': they are forgotten, and a later search goes on from there. */
static bool meets_outage(hunt *self)
{
    enum { FAILURES_TO_DOUBT = 8 };
    search_log *log = &self->log;
    if (self->failures_in_a_row < FAILURES_TO_DOUBT || !log->finalist_count ||
        self->status != KPICK_OK)
        return false;
    self->failures_in_a_row = 0;
    built_points again = {0};
    candidate *best =
        built_add(&again, self->job->record, self->listed, search_log_point(log, *log->finalists));
    point_result result = {0};
    self->status = best ? probe_point(&self->probes, best, &result) : error_no_memory("searching");
    built_release(&again, NULL);
    if (result.outcome != POINT_FAILED)
        return false;
    log->count -= FAILURES_TO_DOUBT;
    log_message(
        &self->job->work.op->context->log, KPICK_LOG_WARNING,
        "%s %s: the search of \"%s\" is put off, since a point that worked no longer does: %s",
        RECORD_LABEL(self->job->record), self->listed->desc.name, self->probes.fault);
    return true;
}

static void try_points(hunt *self)
{
    /* Each save writes the whole log. */
    enum { SAVES_TO_DOUBLE = 256 };
    const shape_record *record = self->job->record;
    tune_control *control = self->job->control;
    const host_clock *clock = &record->op->context->clock;
    double share_ns = self->listed->space->max_points
                          ? 0
                          : control->most_for_searches_ns / count_spaces(record->op->impls);
    double earlier_ns = self->log.spent_ns;
    int64_t point[KPICK_MAX_PARAMETERS];
    for (uint64_t then_ns = host_clock_now(clock);
         self->status == KPICK_OK && !control->stopped && choose(self, point);) {
        if (share_ns > 0 && self->log.spent_ns - earlier_ns > share_ns) {
            control->paused = true;
            return;
        }
        try_point(self, point);
        if (meets_outage(self))
            return;
        /* A clock of the application's own need not see what a child took. */
        uint64_t now_ns = host_clock_now(clock);
        self->log.spent_ns += fmax((double)(int64_t)(now_ns - then_ns), self->probes.taken_ns);
        then_ns = now_ns;
        if (self->log.count > self->rows_saved + self->rows_saved / SAVES_TO_DOUBLE) {
            logbook_put(record->op, self->listed, record->shape, &self->log);
            self->rows_saved = self->log.count;
        }
    }
}

/* That is an error only if nothing else can serve. */
static kpick_status report_no_point(const hunt *self)
{
    const shape_record *record = self->job->record;
    error_record("%s %s: none of the %zu points of \"%s\" that were tried works; of the last, %s",
                 RECORD_LABEL(record), self->log.count, self->listed->desc.name,
                 self->probes.fault);
    pthread_mutex_lock(record->op->lock);
    bool is_last = record->state == SHAPE_UNSERVABLE && !first_space(self->listed->next);
    pthread_mutex_unlock(record->op->lock);
    if (!is_last)
        log_message(&record->op->context->log, KPICK_LOG_WARNING, "%s", kpick_last_error());
    return is_last ? KPICK_ERROR_IMPL_FAILED : KPICK_OK;
}

static void run(void *user)
{
    hunt *self = user;
    shape_record *record = self->job->record;
    self->status = begin(self);
    if (self->status != KPICK_OK)
        return;
    if (!self->only_reviews)
        try_points(self);
    if (self->log.count == 0 && !self->log.is_exhausted && !self->has_tried)
        return;
    if (!logbook_put(record->op, self->listed, record->shape, &self->log) &&
        self->status == KPICK_OK)
        self->status = error_no_memory("searching");
    kpick_status status = finalists_promote(record, self->listed, &self->built);
    self->status = self->status ? self->status : status;
    self->job->has_new_points = true;
    if (self->status == KPICK_OK && *self->probes.fault && !self->log.finalist_count &&
        !self->job->control->stopped)
        self->status = report_no_point(self);
}

static void end(void *user)
{
    hunt *self = user;
    shape_record *record = self->job->record;
    built_release(&self->built, NULL);
    pthread_mutex_lock(record->op->lock);
    record->tuners -= record->fork_generation == self->fork_generation;
    pthread_mutex_unlock(record->op->lock);
    search_destroy(self->model);
    search_log_clear(&self->log);
    free(self->seeds);
}

/* Once a job has searched, only the loss of a finalist brings it back. */
static bool has_lost_finalist(const shape_record *record, const impl *listed)
{
    const candidate *each = record->candidates;
    while (each &&
           !(each->impl->family == listed && !each->is_retired && candidate_is_out_for_good(each)))
        each = each->next;
    return each != NULL;
}

kpick_status hunt_run(tuning *job, const impl *listed)
{
    shape_record *record = job->record;
    kpick_op *op = record->op;
    bool only_reviews = impl_set_has(&job->has_run, listed);
    impl_set_add(&job->has_run, listed);
    uint64_t is_due = only_reviews || hunt_is_due(record, listed);
    kpick_status status = op->is_collective ? agree_on_greatest(op, &is_due, 1) : KPICK_OK;
    status = status ? status : record_lock(record);
    if (status != KPICK_OK)
        return status;
    is_due = is_due && (!only_reviews || has_lost_finalist(record, listed));
    record->tuners += (uint32_t)is_due;
    hunt self = {job,
                 listed,
                 only_reviews,
                 .view = {space_of(listed), job->work.shape},
                 .log.rank = listed->space->parameter_count,
                 .probes.job = job,
                 .fork_generation = record->fork_generation};
    pthread_mutex_unlock(op->lock);
    if (!is_due)
        return KPICK_OK;
    guard_run(run, end, &self);
    end(&self);
    return self.status;
}
