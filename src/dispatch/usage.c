#include "dispatch/usage.h"

#include "dispatch/index.h"

void usage_count(kpick_op *op, call_kind kind, float gain_ns)
{
    atomic_fetch_add_explicit(&op->usage.calls[kind], 1, memory_order_relaxed);
    if (gain_ns != 0)
        atomic_fetch_add_explicit(&op->usage.saved_ns, (int64_t)gain_ns, memory_order_relaxed);
}

/* A shape's first line stands for one call, and each later one for the calls since. */
static void log_up_to(const kpick_op *op, kpick_plan *listed, uint64_t calls)
{
    shape_tally *tally = index_calls_of(op, listed);
    uint64_t logged = tally->logged;
    if (calls > logged + 1 && atomic_compare_exchange_strong(&tally->logged, &logged, calls - 1))
        shape_log_add(op->context->shape_log, op->name, listed->shape, op->rank,
                      calls - 1 - logged);
}

/* At each doubling, so that the log of a program that is killed is still nearly right. */
void usage_log_call(kpick_op *op, const int64_t *shape, bool may_write)
{
    kpick_plan *listed =
        op->context->shape_log ? table_find(&op->records.met, shape, op->rank) : NULL;
    if (!listed)
        return;
    shape_tally *tally = index_calls_of(op, listed);
    uint64_t calls = ++tally->calls;
    if (may_write && calls >= 4 && calls >= 2 * (tally->logged + 1))
        log_up_to(op, listed, calls);
}

void usage_finish_log(kpick_op *op)
{
    for (size_t i = 0; op->context->shape_log && i < op->records.met.count; i++) {
        kpick_plan *listed = op->records.met.in_order[i];
        log_up_to(op, listed, index_calls_of(op, listed)->calls);
    }
}

static double known_cost_ns(const candidate *who)
{
    const outlook *shape = &who->record->prospects;
    bool is_listed = who->position < shape->count;
    if (who->report.estimate_ns > 0)
        return who->report.estimate_ns;
    if (is_listed && !outlook_is_sure_of(shape, who->position))
        return 0;
    return who->predicted_ns > 0 ? (double)who->predicted_ns
           : is_listed           ? outlook_cost_ns(shape, who->position)
                                 : 0;
}

static watched_calls *column_of(kpick_op *op, const uint32_t *countdown)
{
    size_t index = (size_t)(countdown - op->watch_countdowns);
    return &op->usage.watched[index / WATCH_WORDS][index % WATCH_PERIODS];
}

void usage_classify(shape_record *record)
{
    kpick_source source = record->in_force.source;
    bool is_predicted = record->state == SHAPE_PREDICTED || source == KPICK_SOURCE_PREDICTED;
    call_kind kind = is_predicted                    ? CALL_PREDICTED
                     : source == KPICK_SOURCE_CACHED ? CALL_CACHED
                     : record->state == SHAPE_FIXED  ? CALL_FIXED
                                                     : CALL_RACED;
    const candidate *server =
        record->state == SHAPE_PREDICTED ? record->best_guess : record->in_force.winner;
    const candidate *usual = record_candidate_for(record, record->op->declared_default);
    usual = usual ? usual : record->candidates;
    double server_ns = server && server != usual ? known_cost_ns(server) : 0;
    double usual_ns = server_ns > 0 && usual ? known_cost_ns(usual) : 0;
    float gain_ns = usual_ns > 0 ? (float)fmin(usual_ns - server_ns, 1e15) : 0;
    atomic_store_explicit(&record->kind, kind, memory_order_relaxed);
    atomic_store_explicit(&record->gain_ns, gain_ns, memory_order_relaxed);
    if (record->countdowns && record->state == SHAPE_DECIDED)
        column_of(record->op, record->countdowns)->latest_gain_ns = gain_ns;
}

void usage_restart(const shape_record *record, uint32_t *countdown, uint32_t calls)
{
    watched_calls *column = column_of(record->op, countdown);
    column->added += (int64_t)calls + 1 - __atomic_exchange_n(countdown, calls, __ATOMIC_RELAXED);
    column->samples++;
    column->sampled_gain_ns += (double)record->gain_ns;
}

double usage_race_cost_ns(const lineup *field)
{
    uint32_t leader = race_leader(field->race);
    double best_ns = leader == RACE_NOBODY ? 0 : race_report(field->race, leader).estimate_ns,
           total_ns = 0;
    for (uint32_t i = 0; best_ns > 0 && i < field->rules.entrants; i++) {
        entrant_report report = race_report(field->race, i);
        total_ns += fmax(0, report.estimate_ns - best_ns) * (report.trials - report.declines);
    }
    return total_ns;
}

void usage_note_race(const shape_record *record, uint32_t trials, double cost_ns)
{
    record->op->usage.trial_ns += cost_ns;
    record->op->usage.saved_ns += (int64_t)((double)record->gain_ns * trials);
}
