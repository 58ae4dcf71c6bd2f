/* What kpick has done for a program. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "dispatch/usage.h"
#include "support/sized.h"
#include "support/text.h"

/* Needs the lock. Adds the calls that have run the countdowns down. */
static void add_watched(const kpick_op *op, bool is_cached, uint64_t *calls, double *saved_ns)
{
    for (size_t bits = 0; op->watch_countdowns && bits < WATCH_PERIODS; bits++) {
        const watched_calls *column = &op->usage.watched[is_cached][bits];
        const uint32_t *first = op->watch_countdowns + (is_cached ? WATCH_WORDS : 0) + bits;
        int64_t made = column->added + ((int64_t)WATCH_THREADS << bits);
        for (size_t thread = 0; thread < WATCH_THREADS; thread++)
            made -= __atomic_load_n(first + thread * WATCH_PERIODS, __ATOMIC_RELAXED);
        made = made > 0 ? made : 0;
        *calls += (uint64_t)made;
        *saved_ns +=
            (double)made * (column->samples ? column->sampled_gain_ns / (double)column->samples
                                            : (double)column->latest_gain_ns);
    }
}

kpick_status kpick_op_usage(kpick_op *op, kpick_usage *out)
{
    if (!op || !out)
        return error_null(__func__, op ? "out" : "op");
    pthread_mutex_lock(op->lock);
    const op_usage *kept = &op->usage;
    kpick_usage made = {
        .struct_size = sizeof made,
        .cached = kept->calls[CALL_CACHED],
        .predicted = kept->calls[CALL_PREDICTED],
        .raced = kept->calls[CALL_RACED],
        .fixed = kept->calls[CALL_FIXED],
        .trials = kept->trials,
        .trial_ns = kept->trial_ns,
        .tuning_ns = kept->tuning_ns,
        .saved_ns = (double)kept->saved_ns,
        .has_uncounted = kept->has_uncounted,
    };
    add_watched(op, false, &made.raced, &made.saved_ns);
    add_watched(op, true, &made.cached, &made.saved_ns);
    for (const shape_record *each = op->records.kept; each; each = each->next)
        if (each->live && !each->challenger)
            made.trial_ns += usage_race_cost_ns(each->live);
    pthread_mutex_unlock(op->lock);
    made.saved_ns -= made.trial_ns + made.tuning_ns;
    return SIZED_WRITE(kpick_usage, out, has_uncounted, &made);
}

typedef struct {
    FILE *to;
    bool has_uncounted;
} printing;

static kpick_status print_op(kpick_op *op, void *user)
{
    printing *job = user;
    kpick_usage used = {.struct_size = sizeof used};
    kpick_op_usage(op, &used);
    char saved[40];
    snprintf(saved, sizeof saved, "%s%s", used.saved_ns < 0 ? "-" : "",
             duration_text(fabs(used.saved_ns)).text);
    job->has_uncounted |= used.has_uncounted;
    fprintf(job->to,
            "%-16s %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %7" PRIu64
            " %10s %9s %9s%s\n",
            op->name, used.cached, used.predicted, used.raced, used.fixed, used.trials,
            duration_text(used.trial_ns).text, duration_text(used.tuning_ns).text, saved,
            used.has_uncounted ? " *" : "");
    return KPICK_OK;
}

kpick_status kpick_print_summary(kpick_context *context, FILE *to)
{
    if (!context || !to)
        return error_null(__func__, context ? "to" : "context");
    printing job = {to, false};
    fprintf(to, "%-16s %9s %9s %9s %9s %7s %10s %9s %9s\n", "op", "cached", "predicted", "raced",
            "fixed", "trials", "their cost", "tuning", "saved");
    kpick_status status = context_visit_ops(context, print_op, &job);
    fputs("Saved is an estimate, over the default impl and after trials and tuning.\n", to);
    if (job.has_uncounted)
        fputs("* Too few: most calls that are fixed, serve-only or under 40 ns go uncounted.\n",
              to);
    return status == KPICK_OK && (fflush(to) != 0 || ferror(to))
               ? error_set(KPICK_ERROR_INVALID, "the summary cannot be written: %s",
                           strerror(errno))
               : status;
}
