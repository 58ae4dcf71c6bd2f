/* kpick_check_shape: the checks that a race makes, with no race. */
#include <kpick/suite.h>

#include <stdio.h>
#include <stdlib.h>

#include "dispatch/points.h"
#include "dispatch/states.h"
#include "evidence/comparison_bench.h"
#include "space/space.h"
#include "support/sized.h"

/* An op with its arguments. */
typedef struct {
    pair_bench on;
    const kpick_suite_op *hooks; /* that made them, or NULL */
    bool is_open;
} side;

typedef struct {
    kpick_check_options options;
    const int64_t *shape;
    size_t passed;
    char first_failure[1024];
} checking;

static void report(const checking *self, kpick_check_news news, const char *name, const char *text)
{
    if (self->options.report)
        self->options.report(news, name, text, self->options.user);
}

static kpick_status open_side(checking *self, side *it, kpick_op *op, void *args,
                              const kpick_suite *suite)
{
    if (!op->check)
        return error_set(KPICK_ERROR_INVALID, "the op has no check; call kpick_op_set_check");
    if (op->is_collective)
        return op_refuse_collective(op, "check");
    const kpick_suite_op *hooks = suite ? kpick_suite_hooks(suite, op) : NULL;
    if (suite && !hooks)
        return error_set(KPICK_ERROR_INVALID, "the op \"%s\" is not in the suite", op->name);
    call work = {.op = op,
                 .shape = op->rank ? self->shape : NULL,
                 .args = suite ? NULL : args,
                 .may_block = true};
    kpick_status status = pair_bench_open(&it->on, work, NULL);
    it->is_open = status == KPICK_OK;
    it->on.isolates = false;
    if (!it->is_open || !hooks || !hooks->make_args)
        return status;
    report(self, KPICK_CHECK_STARTS, NULL, "making its arguments");
    int code = hooks->make_args(work.shape, hooks->user, &it->on.work.args);
    it->hooks = code == 0 ? hooks : NULL;
    impl_failure failure = error_take_impl_failure(code);
    return code == 0
               ? KPICK_OK
               : error_set(KPICK_ERROR_INVALID, "making its arguments failed with code %d%s%s",
                           code, *failure.reason ? ": " : "", failure.reason);
}

static void announce_release(const char *name, void *self)
{
    report(self, KPICK_CHECK_STARTS, name, "");
}

static void release_states(checking *self, shape_record *record)
{
    pthread_mutex_lock(record->op->lock);
    for (candidate *each = record->candidates; each; each = each->next)
        each->is_spare = true;
    pthread_mutex_unlock(record->op->lock);
    release_witness outer = states_set_witness((release_witness){record, announce_release, self});
    states_release_spare(record);
    states_set_witness(outer);
}

static void close_side(checking *self, side *it, kpick_status status)
{
    if (!it->is_open)
        return;
    bool may_be_in_use = status == KPICK_ERROR_TIMEOUT || status == KPICK_ERROR_DEVICE_LOST;
    if (!may_be_in_use)
        release_states(self, it->on.record);
    report(self, KPICK_CHECK_STARTS, NULL, "freeing its arguments");
    pair_bench_close(&it->on, status);
    if (it->hooks && it->hooks->free_args && !may_be_in_use &&
        call_enter(&it->on.work) == KPICK_OK) {
        it->hooks->free_args(it->on.work.args, it->hooks->user);
        call_leave(&it->on.work);
    }
}

/* Fails only if the check cannot go on. */
static kpick_status run_impl(checking *self, side *it, const char *name, bench_task task)
{
    report(self, KPICK_CHECK_STARTS, name, "");
    candidate *runner = NULL;
    bench_reply reply = {0};
    kpick_status status = pair_bench_enter(&it->on, name, &runner);
    status = status ? status : pair_bench_run(&it->on, task, runner, &reply);
    const run_result *ran = &reply.outcome.result;
    bool is_unbuilt = runner && runner->impl->point && ran->in_prepare;
    kpick_check_news news = status == KPICK_OK            ? KPICK_CHECK_PASSED
                            : task == BENCH_RUN_REFERENCE ? KPICK_CHECK_FAILED
                            : status == KPICK_ERROR_UNSUPPORTED || is_unbuilt
                                ? KPICK_CHECK_UNSUPPORTED
                            : ran->code == KPICK_DECLINE && !ran->in_prepare ? KPICK_CHECK_DECLINED
                                                                             : KPICK_CHECK_FAILED;
    if (news == KPICK_CHECK_FAILED && !*self->first_failure)
        snprintf(self->first_failure, sizeof self->first_failure, "%s", kpick_last_error());
    if (task == BENCH_CHECK || status != KPICK_OK)
        report(self, news, name, status ? kpick_last_error() : "");
    self->passed += task == BENCH_CHECK && status == KPICK_OK;
    return ran->status;
}

/* A space has too many points for all to be checked, so each shape has one of its own. */
static kpick_status check_space(checking *self, side *it, const impl *listed)
{
    int64_t point[KPICK_MAX_PARAMETERS];
    uint64_t seed = shape_hash(self->shape, it->on.work.op->rank) | 1;
    if (point_pick(listed, self->shape, seed, NULL, NULL, point))
        return run_impl(self, it, point_name_of(space_of(listed), point).text, BENCH_CHECK);
    report(self, KPICK_CHECK_UNSUPPORTED, listed->desc.name, "no point allows the shape");
    return KPICK_OK;
}

static const impl *impl_after(kpick_op *op, const impl *before)
{
    pthread_mutex_lock(op->lock);
    const impl *next = before ? before->next : op->impls;
    pthread_mutex_unlock(op->lock);
    return next;
}

static kpick_status check_impls(checking *self, side *it, const impl *reference)
{
    kpick_status status = KPICK_OK;
    /* To match itself would show nothing of the reference. */
    for (const impl *each = NULL; !status && (each = impl_after(it->on.work.op, each));)
        if (each != reference && !each->point)
            status = each->space ? check_space(self, it, each)
                                 : run_impl(self, it, each->desc.name, BENCH_CHECK);
    return status;
}

static kpick_op *namesake(const kpick_suite *suite, const kpick_op *op)
{
    kpick_op *each;
    for (size_t i = 0; (each = kpick_suite_op_at(suite, i)); i++)
        if (strcmp(each->name, op->name) == 0 && each->rank == op->rank)
            break;
    return each;
}

static kpick_status check_sides(checking *self, kpick_op *op, void *args, side sides[2])
{
    const kpick_check_options *asked = &self->options;
    kpick_op *trusted = asked->references ? namesake(asked->references, op) : op;
    if (!trusted)
        return error_set(KPICK_ERROR_INVALID, "there is no such op to be its reference");
    kpick_status status =
        open_side(self, &sides[0], trusted, args, trusted == op ? asked->suite : asked->references);
    status = status ? status
                    : run_impl(self, &sides[0], trusted->check->reference->desc.name,
                               BENCH_RUN_REFERENCE);
    if (status != KPICK_OK || *self->first_failure)
        return status;
    if (trusted == op)
        return check_impls(self, &sides[0], op->check->reference);
    status = open_side(self, &sides[1], op, args, asked->suite);
    status = status ? status : workbench_expect(&sides[1].on.bench, &sides[0].on.bench);
    return status ? status : check_impls(self, &sides[1], NULL);
}

kpick_status kpick_check_shape(kpick_op *op, const int64_t *shape, void *args,
                               const kpick_check_options *options)
{
    checking self = {.shape = shape};
    kpick_status status = op_check_shape(__func__, op, shape);
    status = status ? status : SIZED_READ(kpick_check_options, options, user, &self.options);
    if (status != KPICK_OK)
        return status;
    side sides[2] = {0};
    status = check_sides(&self, op, args, sides);
    if (status != KPICK_OK)
        snprintf(self.first_failure, sizeof self.first_failure, "%s", kpick_last_error());
    close_side(&self, &sides[1], status);
    close_side(&self, &sides[0], status);
    if (*self.first_failure)
        return error_set(status ? status : KPICK_ERROR_IMPL_FAILED, "%s", self.first_failure);
    return self.passed ? KPICK_OK
                       : error_set(KPICK_ERROR_UNSUPPORTED, "no impl but the reference takes it");
}
