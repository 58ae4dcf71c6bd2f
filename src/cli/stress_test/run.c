/* In each run kpick, and then the one-timed-call model, choose between a fast and a slow impl. */
#include "cli/stress_test/stress.h"
#include "evidence/writer.h"
#include "simulate/peers.h"
#include "support/random.h"

enum { KEPT_FIRST_RUNS = 100, KEPT_WRONG_PICKS = 1000 };

static float ratio_of(double slow_ns, double fast_ns)
{
    return fast_ns > 0 ? (float)(slow_ns / fast_ns) : 0;
}

static uint16_t call_until_decided(kpick_op *op)
{
    /* Enough for trials to overlap later calls, as they do in a program. */
    enum { MOST_CALLS_IN_FLIGHT = 4 };
    for (uint16_t calls = 1; calls > 0; calls++) {
        must(kpick_call(op, NULL, NULL));
        bool is_decided = kpick_verdict_of(op, NULL) != KPICK_UNDECIDED;
        if (is_decided || calls % MOST_CALLS_IN_FLIGHT == 0)
            rig_wait();
        own_state->beats++;
        if (is_decided)
            return calls;
    }
    give_up(EXIT_FAILED, "no verdict after %d calls", UINT16_MAX);
}

/* You own the decision. */
static kpick_decision *ask_kpick(uint64_t run, uint64_t seed, stress_result *result)
{
    kpick_context *context = NULL;
    kpick_decision *decision = NULL;
    kpick_op *op = rig_make_op(run, seed, &context);
    uint16_t trials = call_until_decided(op);
    must(kpick_decision_get(op, NULL, &decision));
    kpick_context_destroy(context);
    double slow_ns = 0, fast_ns = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        /* An only candidate is no pick. */
        if (impl->state == KPICK_STATE_FAILED)
            give_up(EXIT_FAILED, "the %s impl left its race: %s", impl->name, impl->reason);
        *(same(impl->name, "slow") ? &slow_ns : &fast_ns) = impl->estimate_ns;
    }
    for (size_t i = 0; i < decision->sample_count; i++) {
        kpick_sample_quality quality = kpick_decision_sample(decision, i)->quality;
        if (quality == KPICK_SAMPLE_CLEAN || quality == KPICK_SAMPLE_STALLED)
            result->checked_trials++;
        if (quality == KPICK_SAMPLE_STALLED)
            result->stalled_trials++;
    }
    result->policies[POLICY_KPICK] =
        (policy_result){ratio_of(slow_ns, fast_ns), trials, !same(decision->winner, "fast")};
    return decision;
}

/* The model gives only its pick, so its calls and timings are noted as they pass. */
typedef struct {
    uint16_t calls;
    size_t last_impl;
    bool timing;
    uint64_t start_ns;
    double timed_ns[2];
} model_observer;

static void run_for_model(size_t impl, void *user)
{
    model_observer *seen = user;
    rig_run_and_wait(impl);
    seen->last_impl = impl;
    seen->calls++;
    own_state->beats++;
}

static uint64_t now_for_model(void *user)
{
    model_observer *seen = user;
    uint64_t now_ns = rig_now_ns(NULL);
    if (seen->timing)
        seen->timed_ns[seen->last_impl] = (double)(now_ns - seen->start_ns);
    seen->start_ns = now_ns;
    seen->timing = !seen->timing;
    return now_ns;
}

static policy_result ask_model(size_t slow)
{
    model_observer seen = {0};
    size_t pick = peer_one_timed_call(&(peer_subject){2, run_for_model, now_for_model, &seen});
    return (policy_result){ratio_of(seen.timed_ns[slow], seen.timed_ns[1 - slow]), seen.calls,
                           pick == slow};
}

static void send_evidence(uint64_t run, double work, const kpick_decision *decision, bool wrong)
{
    json_t *evidence = decision_json(decision), *warnings = json_object_get(evidence, "warnings");
    /* The op has no output to check. Its validity says so, and a warning would hide real ones. */
    for (size_t i = json_array_size(warnings); i-- > 0;)
        if (same(text_in(json_array_get(warnings, i), "kind"), "unverified"))
            json_array_remove(warnings, i);
    worker_send(object_with(json_pack("{ss sb s{sI sI sb}}", "label", TEXT("run %" PRIu64, run),
                                      "wrong_pick", wrong, "run", "number", (json_int_t)run, "work",
                                      (json_int_t)work, "slow_first", run % 2 == 0),
                            evidence));
}

/* What is drawn depends on the seed and the run's number alone. */
static void do_run(stress_board *board, uint64_t run)
{
    const stress_settings *settings = board->settings;
    uint64_t seed = settings->seed, random = random_next(&seed) + run;
    double least = (double)settings->work.least, most = (double)settings->work.most;
    double work = round(least * pow(most / least, random_unit(&random)));
    double start = random_unit(&random);
    stress_result *result = &board->results[run];
    rig_prepare(run, work, start);
    kpick_decision *decision = ask_kpick(run, random_next(&random), result);
    rig_prepare(run, work, start);
    result->policies[POLICY_MODEL] = ask_model(run % 2);

    bool wrong = result->policies[POLICY_KPICK].wrong;
    uint64_t place = wrong ? board->wrong_picks++ : UINT64_MAX;
    if (place < MAX_SAVED_PICKS ||
        (settings->kept && (run < KEPT_FIRST_RUNS || place < KEPT_WRONG_PICKS)))
        send_evidence(run, work, decision, wrong);
    if (board->finished_runs++ == 0)
        COPY(board->clock, decision->clock);
    result->verdict = decision->verdict;
    kpick_decision_destroy(decision);
}

void take_runs(void *board)
{
    stress_board *shared = *(stress_board **)board;
    uint64_t workers = shared->settings->workers;
    rig_open(shared);
    /* No run may have the machine to itself, so all start together and take runs as they come free.
     */
    for (shared->ready_workers++; shared->ready_workers < workers; own_state->beats++)
        sleep_ns(MILLISECOND_NS + workers * MILLISECOND_NS / 10);
    for (uint64_t run; (run = shared->taken_runs++) < shared->settings->runs;)
        do_run(shared, run);
    rig_close();
}
