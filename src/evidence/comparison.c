/* kpick_compare: when to look at the pairs, and what they say of the claim. */
#include "evidence/comparison.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/calibration_floor.h"
#include "evidence/comparison_pairs.h"
#include "support/sized.h"
#include "support/text.h"

/* Each look may be the one that errs, so their risks add up. On each side, the last has 0.4% and
 * the early ones, ten at most, 0.02% each: under the 1% allowed for a false "holds". */
static const double LAST_LOOK_Z = 2.65;
static const double EARLY_LOOK_Z = 3.54;

/* For what no count of pairs averages out, such as the timing code's own trace in the caches. */
static const double LEAST_BLUR = 0.002;

static const double USUAL_BUDGET_NS = 600e6;
static const double LONGEST_BUDGET_NS = 10e9;
static const double FIRST_LOOK_NS = 20e6;
enum { PAIRS_OF_LONG_IMPLS = 64, PAIRS_IN_ANY_CASE = 8, PAIRS_TO_SEE_SPIKES = 32, MOST_LOST = 16 };

typedef struct {
    kpick_claim claim;
    pair_bench bench;
    pair_run run;
    clock_limits limits;
    monitor conditions; /* only if the claim is watched */
    kpick_comparison result;
} comparison;

static bool is_watched(const kpick_claim *claim)
{
    return claim->warn || claim->flops + claim->bytes > 0;
}

const char *kpick_answer_name(kpick_answer answer)
{
    return answer == KPICK_HOLDS ? "holds" : answer == KPICK_FAILS ? "fails" : "inconclusive";
}

__attribute__((format(printf, 2, 3))) static void add_to_summary(kpick_comparison *result,
                                                                 const char *format, ...)
{
    size_t used = strlen(result->summary);
    va_list values;
    va_start(values, format);
    vsnprintf(result->summary + used, sizeof result->summary - used, format, values);
    va_end(values);
    text_make_printable(result->summary);
}

static kpick_answer answer_for(const kpick_claim *claim, double low, double high)
{
    double least = claim->within > 0 ? 1 / (1 + claim->within) : claim->at_least;
    double most = claim->within > 0 ? 1 + claim->within : HUGE_VAL;
    if (low >= least && high <= most)
        return KPICK_HOLDS;
    return high < least || low > most ? KPICK_FAILS : KPICK_INCONCLUSIVE;
}

/* The share of the ratio that the clock may have got wrong in every pair alike. A step can fall
 * either way. Readings add the same few dozen nanoseconds to each interval, which cancel out only
 * as far as the impls' intervals are equally long. */
static double blur_of(const comparison *self, const double run_ns[2])
{
    const double readings_in_doubt = 2;
    double by_steps = 0, per_interval[2];
    for (size_t side = 0; side < 2; side++) {
        double trial_ns = run_ns[side] * self->run.runs_in_trial[side];
        by_steps += self->limits.resolution_ns / trial_ns;
        /* Between resets, each run is an interval by itself. */
        per_interval[side] = 1 / (self->bench.work.op->reset ? run_ns[side] : trial_ns);
    }
    return LEAST_BLUR + by_steps +
           readings_in_doubt * self->limits.read_ns * fabs(per_interval[0] - per_interval[1]);
}

/* Gives whether more pairs would be of no use. */
static bool look(comparison *self, double z)
{
    pair_run *run = &self->run;
    kpick_comparison *result = &self->result;
    const double runs[] = {run->trials[0] * run->runs_in_trial[0],
                           run->trials[1] * run->runs_in_trial[1]};
    ratio_estimate found = estimate_ratio(run->pairs, run->count, runs, z, run->scratch);
    self->limits.resolution_ns = fmax(self->limits.resolution_ns, self->bench.bench.trials.tick_ns);
    double blur = 1 + blur_of(self, found.ns);
    result->a_ns = found.ns[0];
    result->b_ns = found.ns[1];
    result->ratio = found.ns[0] / found.ns[1];
    result->low = found.low / blur;
    result->high = found.high * blur;
    /* A run that is mostly a reading of the clock may be any number of times shorter. */
    if (self->limits.keeps_a_read && found.ns[0] < READS_IN_RUN_APART * self->limits.read_ns)
        result->low = 0;
    if (self->limits.keeps_a_read && found.ns[1] < READS_IN_RUN_APART * self->limits.read_ns)
        result->high = HUGE_VAL;

    double floors_ns[] = {clock_floor_ns(self->limits, run->runs_in_trial[0]),
                          clock_floor_ns(self->limits, run->runs_in_trial[1])};
    result->floor_ns = fmax(floors_ns[0], floors_ns[1]);
    result->below_floor = found.ns[0] < floors_ns[0] && found.ns[1] < floors_ns[1];
    result->answer = result->below_floor ? KPICK_INCONCLUSIVE
                                         : answer_for(&self->claim, result->low, result->high);
    /* One spike looks like a pause. If the answer hangs on clipping it, see whether it returns. */
    bool is_sure = !found.spikes_in_doubt &&
                   result->answer == answer_for(&self->claim, found.plain_ratio, found.plain_ratio);
    return result->below_floor || is_sure;
}

static bool is_early_look(size_t pairs, double elapsed_ns)
{
    bool has_doubled = (pairs & (pairs - 1)) == 0;
    return has_doubled && (pairs >= PAIRS_TO_SEE_SPIKES
                               ? elapsed_ns >= FIRST_LOOK_NS
                               : pairs >= PAIRS_IN_ANY_CASE && elapsed_ns >= USUAL_BUDGET_NS);
}

static kpick_status take_pairs(comparison *self)
{
    pair_run *run = &self->run;
    bool has_budget = self->claim.budget_ns > 0;
    double budget_ns = has_budget ? (double)self->claim.budget_ns : USUAL_BUDGET_NS;
    kpick_status status = pairs_warm_up(run, budget_ns);
    if (!has_budget)
        budget_ns = fmax(budget_ns, fmin(PAIRS_OF_LONG_IMPLS * run->pair_ns, LONGEST_BUDGET_NS));

    size_t looked_at = 0;
    while (status == KPICK_OK && run->count < MOST_PAIRS && run->lost < MOST_LOST + run->count) {
        double elapsed_ns = pairs_elapsed_ns(run);
        if (elapsed_ns >= budget_ns && (has_budget || run->count >= PAIRS_IN_ANY_CASE))
            break;
        if (run->count != looked_at && is_early_look(run->count, elapsed_ns)) {
            looked_at = run->count;
            if (look(self, EARLY_LOOK_Z))
                return KPICK_OK;
        }
        if (is_watched(&self->claim))
            monitor_between_rounds(&self->conditions);
        status = pairs_take(run);
    }
    if (status == KPICK_OK && run->count >= LEAST_PAIRS && run->lost <= run->count)
        look(self, LAST_LOOK_Z);
    else
        self->result = (kpick_comparison){.high = HUGE_VAL};
    return status;
}

static void summarise(comparison *self, const char *const names[2])
{
    const kpick_claim *claim = &self->claim;
    kpick_comparison *result = &self->result;
    add_to_summary(result, "%s: ", kpick_answer_name((kpick_answer)result->answer));
    if (result->ratio > 0)
        add_to_summary(result, "\"%.40s\" is %.4g times as fast as \"%.40s\" (%.4g to %.4g)",
                       names[1], result->ratio, names[0], result->low, result->high);
    else if (self->run.lost > self->run.count)
        add_to_summary(result, "the clock does not show these runs");
    else
        add_to_summary(result, "the budget allowed only %u pairs", result->pairs);
    if (claim->within > 0)
        add_to_summary(result, "; claimed: within %g%%", 100 * claim->within);
    else
        add_to_summary(result, "; claimed: at least %g", claim->at_least);
    if (result->below_floor)
        add_to_summary(result, "; both are below the floor of %s",
                       duration_text(result->floor_ns).text);
    if (!result->verified)
        add_to_summary(result, "; unverified");
}

static kpick_status run_comparison(comparison *self)
{
    pair_bench *bench = &self->bench;
    pair_run *run = &self->run;
    kpick_comparison *result = &self->result;
    run->bench = bench;
    bench->announce = self->claim.announce;
    bench->user = self->claim.user;
    if (is_watched(&self->claim))
        monitor_start(&self->conditions, bench->work.op->device);
    double launch_ns = 0;
    kpick_status status = bench->reference ? pair_bench_check(bench) : KPICK_OK;
    status = status ? status : pair_bench_launch_ns(bench, &launch_ns);
    if (status != KPICK_OK)
        return status;
    /* Its own measurements, so that no answer hangs on whether there is a calibration. */
    host_clock_read_cost(&bench->work.op->context->clock);
    self->limits = quick_clock_limits(bench->work.op, bench->method);
    self->limits.launch_ns = fmax(self->limits.launch_ns, launch_ns);
    self->limits.keeps_a_read = bench->work.op->reset != NULL;

    status = take_pairs(self);
    result->pairs = (uint32_t)run->count;
    result->elapsed_ns = (uint64_t)pairs_elapsed_ns(run);
    result->a_first_ns = candidate_first_call_ns(bench->sides[0]);
    result->b_first_ns = candidate_first_call_ns(bench->sides[1]);
    result->verified = status == KPICK_OK && bench->reference;
    result->flushed = bench->method.flushes;
    result->stall_evidence = run->checked > run->count;
    if (run->count > 0)
        result->disturbed = result->stall_evidence
                                ? (double)run->stalled / (double)(2 * run->count)
                                : share_of_slow_samples(run->pairs, run->count, run->scratch);
    return status;
}

static kpick_status read_claim(const kpick_claim *given, kpick_claim *claim)
{
    kpick_status status = SIZED_READ(kpick_claim, given, within, claim);
    if (status != KPICK_OK)
        return status;
    if (!(claim->at_least >= 0 && claim->within >= 0 && isfinite(claim->at_least + claim->within)))
        return error_set(KPICK_ERROR_INVALID,
                         "a claim's at_least and within must be finite and not negative");
    if (claim->at_least > 0 && claim->within > 0)
        return error_set(KPICK_ERROR_INVALID, "a claim sets at_least or within, but not both");
    claim->at_least = claim->at_least > 0 ? claim->at_least : 1;
    return KPICK_OK;
}

static kpick_status compare(call work, const char *const names[2], const kpick_claim *claim,
                            kpick_comparison *result)
{
    if (!names[0] || !names[1])
        return error_null("kpick_compare", names[0] ? "b" : "a");
    if (work.op->is_collective)
        return op_refuse_collective(work.op, "comparison");
    if (work.op->context->frozen)
        return error_set(KPICK_ERROR_INVALID,
                         "a frozen context reads no clock, and so cannot compare");
    comparison *self = calloc(1, sizeof *self);
    if (!self)
        return error_no_memory("comparing");
    kpick_status status = read_claim(claim, &self->claim);
    work.stream = self->claim.stream;
    status = status ? status : pair_bench_open(&self->bench, work, names);
    if (status == KPICK_OK) {
        status = run_comparison(self);
        if (status == KPICK_OK) {
            summarise(self, names);
            if (is_watched(&self->claim))
                comparison_warn(&work, names, &self->claim, &self->conditions, &self->result);
            *result = self->result;
        }
        result->clock = timing_clock_name(self->bench.method);
        if (self->bench.is_at_fault) {
            result->answer = KPICK_FAILS;
            add_to_summary(result, "fails: %s", kpick_last_error());
        }
        pair_bench_close(&self->bench, status);
        status = self->bench.is_at_fault ? KPICK_OK : status;
    }
    free(self);
    return status;
}

static kpick_status deliver(kpick_status status, kpick_comparison *result, kpick_comparison *out)
{
    if (status != KPICK_OK)
        add_to_summary(result, "%s", kpick_last_error());
    kpick_status written = SIZED_WRITE(kpick_comparison, out, high, result);
    return status ? status : written;
}

static const kpick_comparison NO_ANSWER = {.high = HUGE_VAL, .clock = ""};

kpick_status comparison_refuse(kpick_status status, kpick_comparison *out)
{
    kpick_comparison result = NO_ANSWER;
    return deliver(status, &result, out);
}

kpick_status kpick_compare(kpick_op *op, const int64_t *shape, void *args, const char *a,
                           const char *b, const kpick_claim *claim, kpick_comparison *out)
{
    if (!out)
        return error_null("kpick_compare", "out");
    kpick_comparison result = NO_ANSWER;
    kpick_status status = deliver(KPICK_OK, &result, out);
    if (status != KPICK_OK)
        return status;
    status = op_check_shape("kpick_compare", op, shape);
    if (status == KPICK_OK) {
        call work = {.op = op, .shape = op->rank ? shape : NULL, .args = args, .may_block = true};
        status = compare(work, (const char *const[]){a, b}, claim, &result);
    }
    return deliver(status, &result, out);
}
