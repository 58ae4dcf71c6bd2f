#include "dispatch/shape.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "support/text.h"

/* A provisional verdict races again after 256, 2,048 and 16,384 calls, and then stays. */
enum { MAX_RETRIES = 3, CALLS_TO_FIRST_RETRY = 256, BACK_OFF_BITS = 3 };

/* An impl that a prediction kept out of the race has its turn once that costs the shape about 4%:
 * eight runs in this many calls for each multiple of the winner's time. Past 40 times it has none.
 */
enum { FOLLOW_UP_CALLS_EACH = 200, FEWEST_TO_FOLLOW_UP = 1024, MOST_TO_FOLLOW_UP = 8192 };

/* ---- Candidates ---------------------------------------------------------------------------- */

void candidate_set_preference(candidate *who, double cost)
{
    uint64_t tier = who->state == KPICK_STATE_WINNER     ? 0
                    : who->failure_code                  ? 4
                    : who->state == KPICK_STATE_DECLINED ? 3
                    : cost > 0                           ? 1
                                                         : 2;
    /* The bits of positive floats sort as the floats do. */
    float rounded = cost > 0 ? (float)cost : 0;
    uint32_t cost_bits;
    memcpy(&cost_bits, &rounded, sizeof cost_bits);
    uint64_t not_default = !(who->impl->desc.flags & KPICK_IMPL_DEFAULT);
    who->preference = tier << 56 | (uint64_t)cost_bits << 24 | not_default << 23 | who->impl->index;
}

void candidate_set_why(candidate *who, const char *why)
{
    free(who->why);
    who->why = why && *why ? strdup(why) : NULL;
    if (!who->why)
        return;
    who->why[strnlen(why, KPICK_MAX_NAME)] = '\0';
    text_make_printable(who->why);
}

static candidate *first_usable(candidate *from)
{
    while (from && !candidate_is_usable(from))
        from = from->next;
    return from;
}

candidate *shape_fallback(const shape_record *record)
{
    if (candidate_is_usable(record->earlier_winner))
        return record->earlier_winner;
    if (candidate_is_usable(record->best_guess))
        return record->best_guess;
    candidate *declared = record_candidate_for(record, record->op->declared_default);
    return candidate_is_usable(declared) ? declared : first_usable(record->candidates);
}

candidate *shape_server(const shape_record *record)
{
    candidate *winner = record->in_force.winner;
    return winner || record->op->forced ? winner : shape_fallback(record);
}

/* ---- Triggers ------------------------------------------------------------------------------ */

static bool will_retry(const shape_record *record)
{
    return record->measured.verdict == KPICK_PROVISIONAL && record->retries < MAX_RETRIES &&
           !record->op->policy.active_trials;
}

static double calls_to_follow_up(const candidate *who)
{
    double winner_ns = who->record->measured.winner->report.estimate_ns;
    if (!candidate_is_usable(who) || !(who->predicted_ns > 0 && winner_ns > 0))
        return HUGE_VAL;
    return fmax(FEWEST_TO_FOLLOW_UP, FOLLOW_UP_CALLS_EACH * (double)who->predicted_ns / winner_ns);
}

static void arm_triggers(shape_record *record, uint64_t now_ns)
{
    const kpick_policy *policy = &record->op->policy;
    uint64_t calls = policy->rerace_after_calls;
    if (calls == 0 || calls > INT64_MAX)
        calls = INT64_MAX;
    uint64_t to_retry = (uint64_t)CALLS_TO_FIRST_RETRY << (BACK_OFF_BITS * record->retries);
    if (will_retry(record) && to_retry < calls)
        calls = to_retry;
    record->follow_up_calls = 0;
    for (const candidate *each = record->candidates; record->measured.winner && each;
         each = each->next) {
        double to_follow_up = calls_to_follow_up(each);
        if (to_follow_up <= MOST_TO_FOLLOW_UP && to_follow_up < (double)calls)
            calls = record->follow_up_calls = (uint32_t)to_follow_up;
    }
    record->calls_left = (int64_t)calls;

    uint64_t at_ns = now_ns + policy->rerace_after_ns;
    record->rerace_at_ns = policy->rerace_after_ns && at_ns > now_ns ? at_ns : 0;
    record->stage = record->stage == SHAPE_RERACING ? SHAPE_DECIDED : record->stage;
    free(record->watched);
    record->watched = NULL;
    record->device_countdown = 0;
}

/* After a provisional verdict only close rivals race again, and a follow-up adds those now due. */
static void choose_rivals(shape_record *record)
{
    bool follows_up = record->follow_up_calls && record->calls_left < 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        bool is_close = each->state != KPICK_STATE_SLOWER && each->state != KPICK_STATE_UNTRIED;
        bool is_due = follows_up && calls_to_follow_up(each) <= 2.0 * record->follow_up_calls;
        each->sits_out = (follows_up || will_retry(record)) && !is_close && !is_due;
    }
}

/* A reference that its one run put out stays out. */
static void open_race(shape_record *record)
{
    record->stage = record->stage == SHAPE_PREDICTED ? SHAPE_RACING : record->stage;
    if (record->stage == SHAPE_DECIDED)
        choose_rivals(record);
    for (candidate *each = record->candidates; each; each = each->next) {
        each->sits_out &= record->stage != SHAPE_RACING || record->op->check;
        each->is_spare &= each->sits_out || !candidate_is_usable(each);
    }
}

/* ---- Decisions ----------------------------------------------------------------------------- */

static void cancel_race(shape_record *record)
{
    lineup_destroy(record->live);
    record->live = NULL;
    record->opening++;
}

static void forget(shape_record *record)
{
    cancel_race(record);
    record->measured = (shape_decision){0};
    record->stage = record->stage == SHAPE_PREDICTED ? SHAPE_PREDICTED : SHAPE_RACING;
    record->retries = 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        each->state = candidate_is_usable(each) ? KPICK_STATE_UNTRIED : each->state;
        each->sits_out = false;
        each->predicted_ns = 0;
    }
}

/* With no memory for the story, the decision stands without one. */
static void decide(shape_record *record, shape_decision made, race_story *story, uint64_t now_ns)
{
    cancel_race(record);
    free(record->story);
    record->story = story;
    free(record->prospects.prospects);
    record->prospects = (outlook){0};
    record->stage = SHAPE_DECIDED;
    record->measured = made;
    record->earlier_winner = made.winner;
    if (made.verdict != KPICK_PROVISIONAL)
        record->retries = 0;
    for (candidate *each = record->candidates; each; each = each->next)
        each->is_spare = each != made.winner && (record_is_final(record) || each->sits_out ||
                                                 each->state == KPICK_STATE_SLOWER);
    arm_triggers(record, now_ns);
}

static void conclude(shape_record *record, const shape_event *event)
{
    static const kpick_verdict verdicts[] = {
        [RACE_CLEAR] = KPICK_CLEAR, [RACE_TIE] = KPICK_TIE, [RACE_PROVISIONAL] = KPICK_PROVISIONAL};
    static const kpick_impl_state states[] = {
        [ENTRANT_RACING] = KPICK_STATE_RACING,         [ENTRANT_WINNER] = KPICK_STATE_WINNER,
        [ENTRANT_SLOWER] = KPICK_STATE_SLOWER,         [ENTRANT_TIED] = KPICK_STATE_TIED,
        [ENTRANT_UNRESOLVED] = KPICK_STATE_UNRESOLVED, [ENTRANT_DECLINED] = KPICK_STATE_DECLINED,
        [ENTRANT_WITHDRAWN] = KPICK_STATE_FAILED,
    };
    const lineup *field = event->field;
    uint32_t leader = race_leader(field->race);
    if (leader == RACE_NOBODY || field->entrants[leader]->failure_code) {
        forget(record);
        return;
    }
    kpick_verdict verdict =
        record_has_unchecked(record) ? KPICK_PROVISIONAL : verdicts[race_verdict_of(field->race)];
    for (uint32_t i = 0; i < field->rules.entrants; i++) {
        candidate *each = field->entrants[i];
        each->report = race_report(field->race, i);
        each->state = each->failure_code ? KPICK_STATE_FAILED : states[each->report.state];
        each->predicted_ns = 0;
        candidate_set_preference(each, each->report.estimate_ns);
    }
    record->races++;
    record->retries += field == record->live && will_retry(record);
    decide(record, (shape_decision){field->entrants[leader], verdict, KPICK_SOURCE_RACED},
           story_of(field, event->conditions), event->now_ns);
}

static void take_cached(shape_record *record, const cache_decision *cached, uint64_t now_ns)
{
    shape_decision made = {.verdict = cached->verdict, .source = KPICK_SOURCE_CACHED};
    const cache_impl *stored = cached->impls;
    for (candidate *each = record->candidates; each; each = each->next, stored++) {
        bool is_predicted = stored->state == KPICK_STATE_UNTRIED;
        each->state = stored->state;
        each->predicted_ns = is_predicted ? (float)stored->estimate_ns : 0;
        each->report = (entrant_report){.estimate_ns = is_predicted ? 0 : stored->estimate_ns,
                                        .samples = stored->samples};
        if (candidate_is_usable(each))
            each->is_unchecked = false;
        else if (!each->failure_code)
            each->failure_code = NO_FAILURE_CODE;
        if (stored->why)
            candidate_set_why(each, stored->why);
        candidate_set_preference(each, stored->place + 1.0);
        if (stored->state == KPICK_STATE_WINNER)
            made.winner = each;
    }
    decide(record, made, NULL, now_ns);
}

/* ---- Who takes part ------------------------------------------------------------------------ */

static void exclude(candidate *who, kpick_impl_state state, const char *why)
{
    shape_record *record = who->record;
    if (!who->failure_code)
        who->failure_code = NO_FAILURE_CODE;
    who->state = state;
    who->is_spare = true;
    if (why)
        candidate_set_why(who, why);
    candidate_set_preference(who, 0);
    if (record->measured.winner == who)
        forget(record);
    for (uint32_t i = 0; record->live && i < record->live->rules.entrants; i++)
        if (record->live->entrants[i] == who)
            race_withdraw(record->live->race, i);
}

static void readmit(candidate *who)
{
    who->failure_code = 0;
    who->surcharge_ns = 0;
    who->state = who->is_unchecked ? KPICK_STATE_UNCHECKED : KPICK_STATE_UNTRIED;
    candidate_set_why(who, NULL);
    candidate_set_preference(who, who->report.estimate_ns);
}

static void set_aside(candidate *who, const shape_event *event)
{
    cancel_race(who->record);
    who->sits_out = who->is_spare = true;
    who->report = event->report;
    who->state = who->report.samples ? KPICK_STATE_SLOWER : KPICK_STATE_UNTRIED;
    who->predicted_ns = (float)event->predicted_ns;
    candidate_set_preference(who, fmax(who->report.estimate_ns, event->predicted_ns));
}

static void change_field(shape_record *record, candidate *newcomers, timing method)
{
    _Atomic(candidate *) *end = &record->candidates;
    while (*end)
        end = &atomic_load(end)->next;
    for (candidate *each = newcomers; each; each = each->next) {
        each->position = record->candidate_count++;
        record->has_host_impl |= each->impl->desc.arch == KPICK_ARCH_CPU;
    }
    *end = newcomers;
    record->method = method;
    forget(record);
}

static void review(shape_record *record)
{
    const kpick_op *op = record->op;
    record->is_agreed &= record->serial == op->serial;
    record->serial = op->serial;
    if (record->policy_serial != op->policy_serial) {
        record->policy_serial = op->policy_serial;
        cancel_race(record);
        arm_triggers(record, op->policy_set_ns);
    }
    for (candidate *each = record->candidates; each; each = each->next)
        if (each->failure_code && each->state != KPICK_STATE_FAILED &&
            each->state != KPICK_STATE_REJECTED)
            exclude(each, KPICK_STATE_FAILED, NULL);
}

/* ---- The transition ------------------------------------------------------------------------ */

static void take_event(shape_record *record, const shape_event *event)
{
    candidate *who = event->who;
    switch (event->kind) {
    case EVENT_REVIEWED:
        review(record);
        break;
    case EVENT_FIELD_CHANGED:
        change_field(record, who, event->method);
        break;
    case EVENT_FORKED:
        record->tuners = 0;
        if (record->live && record->live->trials_out > 0)
            cancel_race(record);
        break;
    case EVENT_SERVES_ONLY:
        record->has_serve_only = true;
        break;
    case EVENT_MATTERS:
        open_race(record);
        break;
    case EVENT_SET_ASIDE:
        set_aside(who, event);
        break;
    case EVENT_RACE_STOPPED:
        cancel_race(record);
        record->best_guess = who;
        /* fall through */
    case EVENT_RACE_BEGUN:
        record->live = event->field;
        break;
    case EVENT_RACE_OVER:
        conclude(record, event);
        break;
    case EVENT_CACHED:
        take_cached(record, event->cached, event->now_ns);
        break;
    case EVENT_DRIFTED:
        who->surcharge_ns = event->surcharge_ns;
        /* fall through */
    case EVENT_DUE:
        if (record->stage == SHAPE_DECIDED) {
            open_race(record);
            record->stage = SHAPE_RERACING;
        }
        break;
    case EVENT_REOPENED:
        for (candidate *each = record->candidates; each; each = each->next)
            readmit(each);
        record->is_agreed = false;
        record->stage = SHAPE_RACING;
        forget(record);
        break;
    case EVENT_FORGOTTEN:
        record->earlier_winner = NULL;
        forget(record);
        break;
    case EVENT_FAILED:
    case EVENT_REJECTED:
        exclude(who, event->kind == EVENT_FAILED ? KPICK_STATE_FAILED : KPICK_STATE_REJECTED,
                event->why);
        break;
    case EVENT_PASSED:
    case EVENT_UNCHECKED:
        who->is_unchecked = event->kind == EVENT_UNCHECKED;
        /* fall through */
    case EVENT_READMITTED:
        readmit(who);
        forget(record);
        break;
    case EVENT_AGREED:
        cancel_race(record);
        record->is_agreed = true;
        /* fall through */
    case EVENT_GUESSED:
        record->best_guess = who;
        break;
    case EVENT_UNAGREED:
        record->is_agreed = false;
        break;
    case EVENT_PREPARED:
        break;
    }
}

static shape_state state_for(const shape_record *record, shape_decision *now)
{
    const kpick_op *op = record->op;
    candidate *first =
        op->forced ? record_candidate_for(record, op->forced) : first_usable(record->candidates);
    *now = (shape_decision){0};
    if (op->is_collective && !record->is_agreed)
        return SHAPE_UNAGREED;
    if (!first)
        return SHAPE_UNSERVABLE;
    if (op->forced) {
        *now = (shape_decision){first, KPICK_CLEAR, KPICK_SOURCE_FORCED};
    } else if (!first_usable(first->next)) {
        *now = record_has_unchecked(record)
                   ? (shape_decision){first, KPICK_PROVISIONAL, KPICK_SOURCE_DEFAULT}
                   : (shape_decision){first, KPICK_CLEAR, KPICK_SOURCE_ONLY_CANDIDATE};
    } else if (!op->context->frozen || record->measured.winner) {
        *now = record->measured;
        return op->context->frozen ? SHAPE_FIXED : record->stage;
    } else {
        *now = (shape_decision){shape_fallback(record), KPICK_PROVISIONAL,
                                record->prospects.is_predicted ? KPICK_SOURCE_PREDICTED
                                                               : KPICK_SOURCE_DEFAULT};
    }
    return SHAPE_FIXED;
}

/* Calls through plans tell nobody that they are running, so what those point at is pinned. A server
 * that is not prepared yet leaves the last one in place. */
static void publish(shape_record *record, bool was_stale)
{
    const kpick_policy *policy = &record->op->policy;
    bool is_decided = record->state == SHAPE_DECIDED;
    candidate *winner = is_decided || record->state == SHAPE_FIXED ? record->in_force.winner : NULL;
    winner = winner && candidate_is_prepared(winner) ? winner : NULL;
    candidate *server = record->has_serve_only ? shape_server(record) : NULL;
    if (server && !candidate_is_prepared(server))
        server = candidate_is_usable(record->server) ? record->server : NULL;
    bool has_trigger = is_decided && (record->calls_left != INT64_MAX || policy->rerace_after_ns);
    if (!was_stale && record->locked_in == winner && record->server == server &&
        record->has_trigger == has_trigger)
        return;

    if (winner)
        winner->is_pinned = true;
    record->has_trigger = has_trigger;
    record->is_watched = is_decided && policy->watch_every;
    record->locked_in = winner;
    record->server = server;
    bindings_publish(record);
}

void shape_apply(shape_record *record, shape_event event)
{
    shape_state before = record->state;
    take_event(record, &event);
    record->state = state_for(record, &record->in_force);
    publish(record, event.kind == EVENT_REVIEWED || record->state != before);
}
