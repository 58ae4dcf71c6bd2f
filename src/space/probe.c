#include "space/probe.h"

#include <stdio.h>

#include "dispatch/agreement.h"
#include "dispatch/failure.h"
#include "support/text.h"

typedef struct {
    prober *all;
    candidate *who;
    point_result result;
    kpick_status status;
    bool may_pass; /* it said that its failure was transient */
    bench_reply reply;
    uint32_t runs;
    double first_run_ns;
    bool has_evidence;
} probe;

/* A child can be ended, so a build, or a run on the CPU, need not be waited for once it is
 * hopeless.
 */
static uint64_t patience_ns(const probe *self, bench_task task)
{
    const double least_ns = 2e9, least_build_ns = 15e9;
    const prober *all = self->all;
    if (task == BENCH_PREPARE)
        return all->builds < 3 ? 0 : (uint64_t)fmax(least_build_ns, 30 * all->longest_build_ns);
    if (all->best_ns == 0 || all->job->work.op->device)
        return 0;
    return (uint64_t)fmin(fmax(least_ns, 20 * fmax(all->best_ns, all->best_first_run_ns)), 1e18);
}

static void take_failure(probe *self)
{
    const tuning *job = self->all->job;
    run_result result = self->reply.outcome.result;
    impl_failure failure = failure_in(result);
    if (result.status != KPICK_OK || failure.fault == KPICK_FAULT_ARGUMENTS)
        self->status =
            report_failure(job->work.op, job->work.shape, self->who->impl, result, &failure);
    self->may_pass = failure.fault == KPICK_FAULT_TRANSIENT && self->status == KPICK_OK;
    bool has_crashed = result.hung || result.status == KPICK_ERROR_DEVICE_LOST ||
                       (job->isolates && !job->apart.pid && failure.fault == KPICK_FAULT_IMPL);
    self->result.outcome = has_crashed ? POINT_CRASHED : POINT_FAILED;
    if (result.code == KPICK_DECLINE)
        snprintf(self->all->fault, sizeof self->all->fault, "it declined");
    else
        snprintf(self->all->fault, sizeof self->all->fault, "it failed%s with code %d%s%s",
                 result.in_prepare ? " to prepare" : "", failure.code, *failure.reason ? ": " : "",
                 failure.reason);
}

/* The point is as bad, and as slow, as on the worst rank. */
static void agree_on_step(probe *self)
{
    const kpick_op *op = self->all->job->work.op;
    run_result *result = &self->reply.outcome.result;
    bool is_timed = result->measured && sample_is_possible(result->taken);
    uint64_t values[] = {self->status, self->result.outcome, !is_timed,
                         is_timed ? (uint64_t)result->taken.elapsed_ns : 0,
                         (uint64_t)self->reply.outcome.prepare_ns};
    kpick_status status = agree_on_greatest(op, values, 5);
    if (status == KPICK_OK && self->status == KPICK_OK && values[0])
        status =
            error_set(KPICK_ERROR_IMPL_FAILED, "%s: the search failed on another rank", op->name);
    if (self->result.outcome == POINT_TIMED && values[1] != POINT_TIMED)
        snprintf(self->all->fault, sizeof self->all->fault, "it failed on another rank");
    self->status = status ? status : self->status;
    self->result.outcome = (point_outcome)values[1];
    self->may_pass = false;
    result->measured = !values[2];
    result->taken = (sample){(double)values[3], 0, 1, SAMPLE_UNCHECKED};
    self->reply.outcome.prepare_ns = (double)values[4];
}

static void take_run(probe *self, sample taken)
{
    double cost_ns = fmax(sample_cost(taken), 0.001);
    if (self->runs > 0)
        noise_note(&self->all->noise, self->runs, cost_ns, self->result.cost_ns);
    else
        self->first_run_ns = cost_ns;
    self->result.cost_ns = self->runs++ ? fmin(self->result.cost_ns, cost_ns) : cost_ns;
    self->has_evidence = taken.quality == SAMPLE_CLEAN;
}

/* Gives whether the point may go on. */
static bool step(probe *self, bench_task task)
{
    tuning *job = self->all->job;
    tune_control *control = job->control;
    const kpick_op *op = job->work.op;
    tune_step next = {self->who->impl->desc.name, task == BENCH_PREPARE || self->all->best_ns == 0,
                      self->all->number, patience_ns(self, task), false};
    control->stopped = control->go_on && !control->go_on(&next, control->user);
    if (control->stopped)
        return false;
    pthread_mutex_lock(op->lock);
    self->who->has_run = !next.first_run;
    bench_request request = {task, trial_assign(&job->work, self->who)};
    pthread_mutex_unlock(op->lock);
    request.how.purpose = FOR_BENCH;
    if (next.timeout_ns && next.timeout_ns < request.how.timeout_ns)
        request.how.timeout_ns = next.timeout_ns;

    self->reply = job->isolates ? isolation_run(&job->apart, &job->bench, &request)
                                : workbench_run(&job->bench, &request);
    const run_result *result = &self->reply.outcome.result;
    if (result->code != 0 || result->status != KPICK_OK)
        take_failure(self);
    if (op->is_collective)
        agree_on_step(self);
    self->result.build_ns += self->reply.outcome.prepare_ns;
    self->all->taken_ns += self->reply.outcome.prepare_ns;
    if (result->measured && sample_is_possible(result->taken)) {
        self->all->taken_ns += result->taken.elapsed_ns * result->taken.runs;
        take_run(self, sample_scaled(result->taken, request.how.scale));
    }
    return self->status == KPICK_OK && self->result.outcome == POINT_TIMED;
}

static bool run_reference(probe *self)
{
    tuning *job = self->all->job;
    candidate *reference = record_candidate_for(job->record, job->work.op->check->reference);
    bench_reply reply;
    if (!reference || reference->failure_code)
        self->status = error_set(reference ? KPICK_ERROR_IMPL_FAILED : KPICK_ERROR_UNSUPPORTED,
                                 "%s %s: without the reference, no point can be checked",
                                 RECORD_LABEL(job->record));
    else if (tuning_run_alone(job, BENCH_RUN_REFERENCE, reference, &reply, &self->status) &&
             self->status == KPICK_OK && reply.outcome.result.code != 0)
        self->status = error_set(KPICK_ERROR_DECLINED,
                                 "%s %s: the reference declined, so nothing can be checked",
                                 RECORD_LABEL(job->record));
    self->all->has_expected = self->status == KPICK_OK && !job->control->stopped;
    return self->all->has_expected;
}

/* An earlier point may have written to the inputs, so a mismatch is held to a fresh reference. */
static bool passes(probe *self, bool is_reference_fresh)
{
    if (!step(self, BENCH_CHECK))
        return false;
    if (*self->reply.mismatch && !is_reference_fresh &&
        !(run_reference(self) && step(self, BENCH_CHECK)))
        return false;
    if (!*self->reply.mismatch)
        return true;
    self->result.outcome = POINT_WRONG;
    snprintf(self->all->fault, sizeof self->all->fault, "it does not match the reference: %s",
             self->reply.mismatch);
    return false;
}

/* Stalls and cold starts only add time, so a point runs until its fastest run is unlikely to have
 * had one. One run will do only where a second would be dear. */
static bool is_placed(const probe *self)
{
    const double long_ns = 1e8;
    const prober *all = self->all;
    double cost_ns = self->result.cost_ns;
    double behind = all->best_ns > 0 ? cost_ns / all->best_ns : 0;
    if (cost_ns > long_ns && behind > 20 && all->best_first_run_ns > 0 &&
        cost_ns > 20 * all->best_first_run_ns)
        return true;
    bool is_contender = behind < 1.5 && cost_ns < long_ns;
    bool is_dear_loser = behind > 3 && self->has_evidence && 100 * cost_ns > self->result.build_ns;
    return self->runs >= (is_contender    ? 4U
                          : is_dear_loser ? 1U
                                          : 2U) &&
           noise_chance_slowed(&all->noise, self->runs) < 0.01;
}

static void try_once(probe *self)
{
    enum { MOST_RUNS = 8 };
    tuning *job = self->all->job;
    bool is_checked = job->work.op->check;
    /* A child knows only the points that there were when it began, and ends with its state. */
    isolation_end(&job->apart);
    bool needs_reference = is_checked && (job->isolates || !self->all->has_expected);
    bool goes_on = (!needs_reference || run_reference(self)) && step(self, BENCH_PREPARE) &&
                   (!is_checked || passes(self, needs_reference));
    for (int run = 0; goes_on && run < MOST_RUNS && !is_placed(self); run++)
        goes_on = step(self, BENCH_MEASURE);
    isolation_end(&job->apart);
    if (goes_on && self->runs == 0) {
        self->result.outcome = POINT_FAILED;
        snprintf(self->all->fault, sizeof self->all->fault, "no run of it could be timed");
    }
}

void probe_note_build(prober *self, double build_ns)
{
    self->builds++;
    self->longest_build_ns = fmin(fmax(self->longest_build_ns, build_ns), 1e16);
}

kpick_status probe_point(prober *self, candidate *who, point_result *out)
{
    probe made = {.may_pass = true};
    self->taken_ns = 0;
    for (int tries = 0; tries < 2 && made.may_pass; tries++) {
        made = (probe){self, .who = who};
        try_once(&made);
    }
    *out = made.result;
    out->cost_ns = out->outcome == POINT_TIMED ? out->cost_ns : 0;
    if (out->cost_ns > 0)
        probe_note_build(self, out->build_ns);
    if (out->cost_ns > 0 && (self->best_ns == 0 || out->cost_ns < self->best_ns)) {
        self->best_ns = out->cost_ns;
        self->best_first_run_ns = made.first_run_ns;
    }
    return made.status;
}
