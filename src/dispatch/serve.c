#include "dispatch/serve.h"

#include <stdlib.h>

#include "support/error.h"
#include "support/text.h"

typedef struct {
    uint64_t bits[KPICK_MAX_IMPLS / 64];
} impl_set;

static void set_add(impl_set *set, const candidate *who)
{
    set->bits[who->impl->index / 64] |= UINT64_C(1) << who->impl->index % 64;
}

static bool set_has(const impl_set *set, const candidate *who)
{
    return set->bits[who->impl->index / 64] >> who->impl->index % 64 & 1;
}

/* Preferences may be changing under another thread; `tried` still lets none run twice. */
static candidate *next_best(const shape_record *record, const impl_set *tried)
{
    candidate *best = NULL;
    for (candidate *each = record->candidates; each; each = each->next)
        if (!each->failure_code && !set_has(tried, each) &&
            (!best || each->preference < best->preference))
            best = each;
    return best;
}

static kpick_status report_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
                                   const impl_failure *failure)
{
    bool bad_arguments = failure->fault == KPICK_FAULT_ARGUMENTS;
    error_record("%s %s: impl \"%s\" %s with code %d%s%s", op->name,
                 shape_text(shape, op->rank).text, failed->desc.name,
                 bad_arguments ? "refused its arguments" : "failed", failure->code,
                 *failure->reason ? ": " : "", failure->reason);
    error_set_impl_code(failure->code);
    return bad_arguments ? KPICK_ERROR_INVALID : KPICK_ERROR_IMPL_FAILED;
}

/* An impl that was not chosen by a race has none to leave, and its next call may succeed. */
static bool has_race_to_leave(const candidate *who)
{
    const shape_record *record = who->record;
    return who->impl != record->op->forced && !record->op->context->frozen &&
           atomic_load(&record->candidates)->next;
}

static void take_out(candidate *failed, int code)
{
    shape_record *record = failed->record;
    failed->failure_code = code;
    record_mark_stale(record);

    kpick_plan *plan = record->serve_only;
    if (plan) {
        const candidate *heir = next_best(record, &(impl_set){0});
        const kpick_target *expected = &failed->direct.target;
        atomic_compare_exchange_strong(&plan->ready, &expected,
                                       heir ? &heir->direct.target : serve_only_refusal(plan));
    }
}

kpick_status serve_failure(candidate *runner, int code, bool may_block)
{
    const shape_record *record = runner->record;
    impl_failure failure = error_take_impl_failure(code);
    if (failure.fault == KPICK_FAULT_IMPL && has_race_to_leave(runner)) {
        take_out(runner, code);
        if (may_block)
            log_message(&record->op->context->log, KPICK_LOG_WARNING,
                        "%s %s: impl \"%s\" failed with code %d%s%s, and leaves the race",
                        RECORD_LABEL(record), runner->impl->desc.name, code,
                        *failure.reason ? ": " : "", failure.reason);
    }
    return report_failure(record->op, record->plan->shape, runner->impl, &failure);
}

kpick_status serve_all_declined(const kpick_op *op, const int64_t *shape)
{
    return error_set(KPICK_ERROR_DECLINED, "%s %s: every impl declined the call", op->name,
                     shape_text(shape, op->rank).text);
}

kpick_status serve_recover(candidate *runner, void *args, int code, bool may_block)
{
    const shape_record *record = runner->record;
    impl_set tried = {0};
    while (code == KPICK_DECLINE) {
        set_add(&tried, runner);
        runner = next_best(record, &tried);
        if (!runner)
            return serve_all_declined(record->op, record->plan->shape);
        code = runner->direct.target.run(args, &runner->direct.target.launch);
    }
    return code == 0 ? KPICK_OK : serve_failure(runner, code, may_block);
}

kpick_status serve_route(const route *way, void *args)
{
    int code = kpick_target_run(&way->target, args);
    return code == 0 ? KPICK_OK : serve_recover(way->runner, args, code, true);
}

static kpick_status refuse_unsupported(const kpick_op *op, const int64_t *shape, const impl *forced)
{
    shape_string text = shape_text(shape, op->rank);
    if (forced)
        return error_set(KPICK_ERROR_UNSUPPORTED,
                         "%s %s: the forced impl \"%s\" does not support this shape", op->name,
                         text.text, forced->desc.name);
    return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: %s", op->name, text.text,
                     op->impls ? "no impl supports this shape" : "the op has no impls");
}

kpick_status serve_refuse(const shape_record *record)
{
    const impl *forced = record->op->forced;
    const candidate *first = record->candidates;
    if (forced || !first)
        return refuse_unsupported(record->op, record->plan->shape, forced);

    int code = first->failure_code;
    error_record(
        "%s %s: every impl has failed, \"%s\" with code %d; kpick_rerace lets them back in",
        RECORD_LABEL(record), first->impl->desc.name, code);
    error_set_impl_code(code);
    return KPICK_ERROR_IMPL_FAILED;
}

static bool supports(const impl *which, const int64_t *shape)
{
    return !which->desc.supports || which->desc.supports(shape, which->desc.user);
}

static int run_unrecorded(const impl *runner, const int64_t *shape, void *args)
{
    kpick_launch launch = {.struct_size = sizeof launch, .user = runner->desc.user, .shape = shape};
    return runner->desc.run(args, &launch);
}

kpick_status serve_unrecorded(kpick_op *op, const int64_t *shape, void *args)
{
    const impl *forced = op->forced;
    const impl *first_choice = forced ? forced : op->declared_default;
    const impl *runner = first_choice && supports(first_choice, shape) ? first_choice : NULL;
    if (forced && !runner)
        return refuse_unsupported(op, shape, forced);

    int code = runner ? run_unrecorded(runner, shape, args) : KPICK_DECLINE;
    for (const impl *each = op->impls; each && code == KPICK_DECLINE; each = each->next) {
        if (each != first_choice && supports(each, shape)) {
            runner = each;
            code = run_unrecorded(each, shape, args);
        }
    }
    if (code == 0)
        return KPICK_OK;
    if (code == KPICK_DECLINE)
        return runner ? serve_all_declined(op, shape) : refuse_unsupported(op, shape, NULL);
    impl_failure failure = error_take_impl_failure(code);
    return report_failure(op, shape, runner, &failure);
}

static int run_refusal(void *args, const kpick_launch *launch)
{
    (void)args;
    return (int)serve_refuse(launch->user);
}

/* The route lies where another plan has its shape. */
kpick_plan *serve_only_create(shape_record *record)
{
    kpick_plan *plan = malloc(sizeof *plan + sizeof(route));
    if (!plan)
        return NULL;
    route *refusal = (route *)(void *)(plan + 1);
    *refusal = (route){.target = {.run = run_refusal, .launch.user = record}};
    plan->record = record;
    atomic_init(&plan->ready, &refusal->target);
    return plan;
}

const kpick_target *serve_only_refusal(const kpick_plan *plan)
{
    return (const kpick_target *)(const void *)(plan + 1);
}
