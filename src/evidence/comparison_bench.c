#include "evidence/comparison_bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/answer.h"
#include "dispatch/calibration_floor.h"
#include "dispatch/failure.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/points.h"
#include "support/text.h"

static kpick_status refuse_name(const kpick_op *op, const char *name)
{
    char known[600] = "";
    for (const impl *each = op->impls; each; each = each->next) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", each->desc.name);
    }
    return error_set(KPICK_ERROR_NOT_FOUND, "the op \"%s\" has no impl \"%.100s\"; choose from %s",
                     op->name, name, known);
}

kpick_status pair_bench_enter(pair_bench *self, const char *name, candidate **out)
{
    kpick_op *op = self->work.op;
    pthread_mutex_lock(op->lock);
    const impl *named = points_find_named(op, name);
    pthread_mutex_unlock(op->lock);
    if (!named)
        return refuse_name(op, name);
    if (named->space)
        return error_set(KPICK_ERROR_INVALID,
                         "\"%s\" is a space; name one of its points, as kpick_winner does", name);
    bool is_allowed_point = named->point && impl_supports(op, named, self->work.shape);
    pthread_mutex_lock(op->lock);
    *out = is_allowed_point ? points_hold_place(self->record, named)
                            : record_candidate_for(self->record, named);
    pthread_mutex_unlock(op->lock);
    if (!*out)
        return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: impl \"%s\" does not support this shape",
                         op->name, shape_text(self->work.shape, op->rank).text, name);
    return KPICK_OK;
}

static kpick_status set_up(pair_bench *self, const char *const names[2])
{
    kpick_op *op = self->work.op;
    kpick_status status = KPICK_OK;
    bool has_host_impl = !names;
    for (size_t side = 0; names && side < 2; side++) {
        status = pair_bench_enter(self, names[side], &self->sides[side]);
        if (status != KPICK_OK)
            return status;
        has_host_impl |= self->sides[side]->impl->desc.arch == KPICK_ARCH_CPU;
    }
    pthread_mutex_lock(op->lock);
    self->method = timing_for(op, &op->policy, has_host_impl);
    self->isolates = op->policy.flags & KPICK_POLICY_ISOLATE;
    pthread_mutex_unlock(op->lock);

    if (op->check && names)
        status = pair_bench_enter(self, op->check->reference->desc.name, &self->reference);
    status = status ? status : call_enter(&self->work);
    if (status != KPICK_OK || call_stream_kind(&self->work) == STREAM_LIVE)
        return status;
    call_leave(&self->work);
    return error_set(KPICK_ERROR_INVALID,
                     "cannot compare on a stream that is being captured or recorded");
}

kpick_status pair_bench_open(pair_bench *self, call work, const char *const names[2])
{
    *self = (pair_bench){.work = work};
    kpick_status status = lookup_apart(work.op, work.shape, &self->record);
    if (status == KPICK_OK)
        status = set_up(self, names);
    if (status == KPICK_OK)
        self->bench = workbench_start(&self->work);
    else
        record_let_go(self->record);
    return status;
}

void pair_bench_close(pair_bench *self, kpick_status status)
{
    isolation_end(&self->apart);
    workbench_end(&self->bench, status);
    call_leave(&self->work);
    /* Their work may still be running, so the states are abandoned. */
    for (candidate *each = self->record->candidates; status == KPICK_ERROR_TIMEOUT && each;
         each = each->next)
        each->users = 0;
    record_let_go(self->record);
}

kpick_status pair_bench_run(pair_bench *self, bench_task task, candidate *runner,
                            bench_reply *reply)
{
    if (self->announce)
        self->announce(runner->impl->desc.name, self->user);
    pthread_mutex_lock(self->work.op->lock);
    bench_request request = {task, trial_assign(&self->work, runner)};
    pthread_mutex_unlock(self->work.op->lock);
    request.how.purpose = FOR_BENCH;
    request.how.method = self->method;
    request.how.scale = 1;
    *reply = self->isolates ? isolation_run(&self->apart, &self->bench, &request)
                            : workbench_run(&self->bench, &request);
    const run_result *result = &reply->outcome.result;
    answer_task(&request.how, &reply->outcome);
    if (result->status == KPICK_OK && result->code == 0 && !*reply->mismatch)
        return KPICK_OK;

    const kpick_op *op = self->work.op;
    shape_string shape = shape_text(self->work.shape, op->rank);
    const char *name = runner->impl->desc.name;
    kpick_status status;
    if (*reply->mismatch)
        status = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: impl \"%s\" is rejected: %s", op->name,
                           shape.text, name, reply->mismatch);
    else if (result->code == KPICK_DECLINE && result->status == KPICK_OK && !result->in_prepare)
        status = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: impl \"%s\" declined", op->name,
                           shape.text, name);
    else
        status = describe_failure(op, self->work.shape, runner->impl, *result);
    self->is_at_fault = status == KPICK_ERROR_IMPL_FAILED;
    return status;
}

kpick_status pair_bench_check(pair_bench *self)
{
    if (self->sides[0] == self->reference && self->sides[1] == self->reference)
        return KPICK_OK;
    bench_reply reply;
    kpick_status status = pair_bench_run(self, BENCH_RUN_REFERENCE, self->reference, &reply);
    for (size_t side = 0; side < 2 && status == KPICK_OK; side++)
        if (self->sides[side] != self->reference)
            status = pair_bench_run(self, BENCH_CHECK, self->sides[side], &reply);
    return status;
}

kpick_status pair_bench_measure(pair_bench *self, size_t side, bench_reply *reply)
{
    return pair_bench_run(self, BENCH_MEASURE, self->sides[side], reply);
}

kpick_status pair_bench_launch_ns(pair_bench *self, double *launch_ns)
{
    enum { RUNS = 8 };
    host_clock *clock = &self->work.op->context->clock;
    if (!self->work.op->device) {
        *launch_ns = empty_call_ns(clock);
        return KPICK_OK;
    }
    const kpick_target empty = {.run = run_nothing};
    device_run launch = call_on_device(&self->work, self->sides[0]->impl, &empty);
    launch.on_host = false;
    launch.need = &(filler_need){0};
    *launch_ns = HUGE_VAL;
    for (int i = 0; i < RUNS; i++) {
        run_result result = self->method.clock == TIMED_BY_EVENTS
                                ? device_run_by_events(&launch, NULL)
                                : device_run_by_wall(&launch);
        if (result.status != KPICK_OK)
            return result.status;
        *launch_ns = fmin(*launch_ns, fmax(0, result.taken.elapsed_ns));
    }
    return KPICK_OK;
}
