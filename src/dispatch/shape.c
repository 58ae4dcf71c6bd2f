#include "dispatch/shape.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/usage.h"
#include "support/text.h"

/* A provisional verdict races again after 256, 2,048 and 16,384 calls, and then stays. */
enum { MAX_RETRIES = 3, CALLS_TO_FIRST_RETRY = 256, BACK_OFF_BITS = 3 };

/* An impl that failed is let back in after 256 calls, then 1,024, and so on, this many times.
 * The count starts again once it has served for long. */
enum { MOST_FAILURES = 4, CALLS_TO_FIRST_READMISSION = 256, CALLS_TO_FORGIVE = 2048 };

/* Events cost a launch or two, and the wall clock a wait, so a device's calls are timed less often.
 */
enum { FEWEST_BITS_BY_EVENTS = 5, FEWEST_BITS_BY_WAITING = 8, FIRST_DEVICE_COUNTDOWN = 1024 };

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

candidate *candidate_create(shape_record *record, const impl *supporter)
{
    candidate *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    bool is_unchecked = record->op->check && supporter != record->op->check->reference;
    made->record = record;
    made->impl = supporter;
    atomic_init(&made->failure_code, supporter->is_known_wrong ? NO_FAILURE_CODE : 0);
    made->state = supporter->is_known_wrong ? KPICK_STATE_REJECTED
                  : is_unchecked            ? KPICK_STATE_UNCHECKED
                                            : KPICK_STATE_UNTRIED;
    atomic_init(&made->users, supporter->desc.prepare || supporter->point ? 0 : STATE_READY);
    atomic_init(&made->is_unchecked, is_unchecked);
    candidate_set_preference(made, 0);
    return made;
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

candidate *shape_forced(const shape_record *record)
{
    const impl *forced = record->op->forced;
    if (!forced || !forced->space)
        return record_candidate_for(record, forced);
    candidate *each = record->measured.winner;
    if (each && each->impl->family == forced)
        return each;
    each = record->candidates;
    while (each &&
           !(each->impl->family == forced && candidate_is_open(each) && candidate_leads(each)))
        each = each->next;
    return each;
}

candidate *shape_server(const shape_record *record)
{
    candidate *winner = record->in_force.winner;
    return winner || record->op->forced ? winner : shape_fallback(record);
}

/* ---- Triggers ------------------------------------------------------------------------------ */

/* Points are dear to build again, so they wait for their challenges. */
static bool will_retry(const shape_record *record)
{
    return record->measured.verdict == KPICK_PROVISIONAL && record->retries < MAX_RETRIES &&
           !record->op->policy.active_trials && !record->op->spaces;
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
    record->calls_left = (int64_t)calls;

    uint64_t at_ns = now_ns + policy->rerace_after_ns;
    record->rerace_at_ns = policy->rerace_after_ns && at_ns > now_ns ? at_ns : 0;
    record->stage = record->stage == SHAPE_RERACING ? SHAPE_DECIDED : record->stage;
    record->challenger = NULL;
    free(record->watched);
    record->watched = NULL;
    record->device_countdown = policy->watch_every ? 0 : FIRST_DEVICE_COUNTDOWN;
}

/* After a provisional verdict only close rivals race again. Those that are unchecked wait for their
 * challenges. */
static void choose_rivals(shape_record *record)
{
    for (candidate *each = record->candidates; each; each = each->next)
        each->sits_out =
            (each->is_unchecked && each->predicted_ns > 0) ||
            (will_retry(record) && (each->state == KPICK_STATE_SLOWER || each->predicted_ns > 0));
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
    record->challenger = NULL;
    record->stage = record->stage == SHAPE_PREDICTED ? SHAPE_PREDICTED : SHAPE_RACING;
    record->retries = 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        each->state = candidate_is_usable(each) ? KPICK_STATE_UNTRIED : each->state;
        each->sits_out = each->lost_heat = false;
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
    record->audited = (audit){0};
    double winner_ns = made.winner ? made.winner->report.estimate_ns : 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        each->is_spare =
            each != made.winner && (record_is_final(record) || each->sits_out || each->lost_heat ||
                                    each->state == KPICK_STATE_SLOWER);
        each->lost_heat = false;
        each->audited = (audit_standing){
            .known_ns =
                (each->predicted_ns > 0 ? audit_believed_ns((double)each->predicted_ns, winner_ns)
                                        : each->report.estimate_ns)};
    }
    arm_triggers(record, now_ns);
}

static void end_heat(shape_record *record, const lineup *field, uint32_t leader)
{
    for (uint32_t i = 0; i < field->rules.entrants; i++) {
        field->entrants[i]->lost_heat = i != leader;
        field->entrants[i]->is_spare = i != leader;
    }
    record->best_guess = field->entrants[leader];
    record->best_guess->state = KPICK_STATE_UNTRIED;
    cancel_race(record);
}

/* A race that again proves nothing leaves a close winner in place, so that near ties do not flip.
 */
static bool winner_stands(const shape_record *record, const lineup *field, uint32_t leader)
{
    uint32_t winner = field->rules.incumbent;
    return field == record->live && !field->is_heat && winner != RACE_NOBODY && winner != leader &&
           field->entrants[winner] == record->measured.winner &&
           race_verdict_of(field->race) == RACE_PROVISIONAL &&
           race_report(field->race, winner).estimate_ns <
               1.25 * race_report(field->race, leader).estimate_ns;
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
    if (winner_stands(record, field, leader)) {
        record->races++;
        record->retries += will_retry(record);
        cancel_race(record);
        arm_triggers(record, event->now_ns);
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
    if (field->is_heat) {
        end_heat(record, field, leader);
        return;
    }
    /* Those that tied with the winner before are no match for this one. */
    for (candidate *each = record->candidates; record->challenger && each; each = each->next)
        each->state = each->state == KPICK_STATE_TIED ? KPICK_STATE_SLOWER : each->state;
    record->races++;
    record->retries += field == record->live && will_retry(record);
    candidate *deposed = record->challenger ? record->measured.winner : NULL;
    double least_ns = field->tallies[field->entrants[0] != deposed].least_ns;
    decide(record, (shape_decision){field->entrants[leader], verdict, KPICK_SOURCE_RACED},
           story_of(field, event->conditions), event->now_ns);
    if (deposed)
        deposed->audited.least_ns = least_ns;
}

/* After a change, or where an impl was never measured, only what rules an impl out holds, and the
 * winner is a guess to confirm. A frozen context cannot confirm it. */
static void take_cached(shape_record *record, const cache_decision *cached, uint64_t now_ns)
{
    const kpick_op *op = record->op;
    bool is_doubted = cached->change || cached->is_partial;
    bool is_guess = is_doubted && (!op->context->frozen || (op->check && cached->change));
    shape_decision made = {NULL, is_doubted ? KPICK_PROVISIONAL : cached->verdict,
                           KPICK_SOURCE_CACHED};
    const cache_impl *next = cached->impls;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (each->is_retired)
            continue;
        const cache_impl *stored = next++;
        made.winner = stored->state == KPICK_STATE_WINNER ? each : made.winner;
        bool is_out = stored->state == KPICK_STATE_FAILED || stored->state == KPICK_STATE_REJECTED;
        bool stays_out = !cached->change || (!op->check && stored->state == KPICK_STATE_REJECTED);
        if (is_guess && !(is_out ? stays_out : each->state == KPICK_STATE_REJECTED))
            continue;
        bool is_predicted = stored->samples == 0 && stored->state != KPICK_STATE_WINNER;
        if (each->state == KPICK_STATE_REJECTED || is_out)
            each->failure_code = !is_out              ? 0
                                 : each->failure_code ? each->failure_code
                                                      : NO_FAILURE_CODE;
        each->state = is_guess && !is_out ? KPICK_STATE_UNTRIED : stored->state;
        each->is_unchecked &= is_out || stored->state == KPICK_STATE_UNCHECKED;
        each->has_passed = cached->was_checked && !is_out;
        each->is_out_for_good = is_out;
        each->predicted_ns = is_predicted ? (float)stored->estimate_ns : 0;
        each->report = (entrant_report){.estimate_ns = is_predicted ? 0 : stored->estimate_ns,
                                        .samples = stored->samples};
        if (stored->why && is_out)
            candidate_set_why(each, stored->why);
        candidate_set_preference(each, stored->place + 1.0);
    }
    record->policy_serial = op->policy_serial;
    record->best_guess = is_guess ? made.winner : record->best_guess;
    record->prospects.doubts_all = is_guess;
    if (!is_guess)
        decide(record, made, NULL, now_ns);
}

/* ---- Who takes part ------------------------------------------------------------------------ */

static void end_challenge(shape_record *record, entrant_report made)
{
    const lineup *field = record->live;
    audit_survived(&record->audited, &record->challenger->audited, made.estimate_ns,
                   field ? field->tallies[field->entrants[0] != record->challenger]
                         : (audit_tally){0});
    record->challenger->is_spare = true;
    record->challenger = NULL;
    record->stage = SHAPE_DECIDED;
    cancel_race(record);
}

/* A reference that its one run put out stays out. */
static void open_race(shape_record *record)
{
    record->stage = record->stage == SHAPE_PREDICTED ? SHAPE_RACING : record->stage;
    if (record->challenger)
        end_challenge(record, (entrant_report){0});
    if (record->stage == SHAPE_DECIDED)
        choose_rivals(record);
    for (candidate *each = record->candidates; each; each = each->next) {
        each->sits_out &=
            record->stage != SHAPE_RACING || (record->op->check && each->predicted_ns == 0);
        each->predicted_ns = each->sits_out ? each->predicted_ns : 0;
        each->is_spare &= each->sits_out || each->lost_heat || !candidate_is_usable(each);
    }
}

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
    if (record->challenger == who)
        end_challenge(record, (entrant_report){0});
    for (uint32_t i = 0; record->live && i < record->live->rules.entrants; i++)
        if (record->live->entrants[i] == who)
            race_withdraw(record->live->race, i);
}

static void readmit(candidate *who)
{
    who->failure_code = who->is_retired ? NO_FAILURE_CODE : 0;
    who->surcharge_ns = 0;
    who->is_out_for_good = false;
    who->state = who->is_unchecked ? KPICK_STATE_UNCHECKED : KPICK_STATE_UNTRIED;
    candidate_set_why(who, NULL);
    candidate_set_preference(who, who->report.estimate_ns);
}

/* Only `who` races the standing winner, or all others if that is NULL. */
static void race_winner(shape_record *record, const candidate *who)
{
    cancel_race(record);
    record->stage = SHAPE_RERACING;
    for (candidate *each = record->candidates; each; each = each->next) {
        each->sits_out =
            each != record->measured.winner &&
            (who ? each != who : each->state != KPICK_STATE_UNTRIED || each->predicted_ns > 0);
        each->is_spare &= each->sits_out;
    }
}

static bool may_be_retried(const candidate *who)
{
    return who->state == KPICK_STATE_FAILED && !who->is_out_for_good &&
           who->failures <= MOST_FAILURES && !who->record->op->is_collective;
}

/* A race under way is left to end first. */
static void retry_failed(shape_record *record)
{
    if (record_is_racing(record)) {
        record->calls_to_retry = CALLS_TO_FIRST_READMISSION;
        return;
    }
    for (candidate *each = record->candidates; each; each = each->next)
        if (may_be_retried(each))
            readmit(each);
    if (record->measured.winner) {
        record->challenger = NULL;
        race_winner(record, NULL);
    } else {
        forget(record);
    }
}

static void set_aside(candidate *who, const shape_event *event)
{
    cancel_race(who->record);
    who->sits_out = true;
    who->is_spare = true;
    who->report = event->report;
    who->state = who->report.samples && !who->is_unchecked ? KPICK_STATE_SLOWER : who->state;
    who->predicted_ns = (float)event->predicted_ns;
    candidate_set_preference(who, fmax(who->report.estimate_ns, event->predicted_ns));
}

static void append(shape_record *record, candidate *newcomers)
{
    _Atomic(candidate *) *end = &record->candidates;
    while (*end)
        end = &atomic_load(end)->next;
    for (candidate *each = newcomers; each; each = each->next) {
        each->position = record->candidate_count++;
        record->has_host_impl |= each->impl->desc.arch == KPICK_ARCH_CPU;
    }
    *end = newcomers;
}

/* A point that was put out stays out, listed or not. */
static void set_retired(candidate *who, bool is_retired)
{
    shape_record *record = who->record;
    who->is_retired = is_retired;
    who->is_spare = is_retired;
    if (!candidate_is_out_for_good(who))
        readmit(who);
    record->earlier_winner = NULL;
    record->listings++;
    record->is_agreed = false;
    free(record->story);
    record->story = NULL;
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
        if (each->failure_code && candidate_is_open(each)) {
            if (each == record->measured.winner && record->audited.calls >= CALLS_TO_FORGIVE)
                each->failures = 0;
            exclude(each, KPICK_STATE_FAILED, NULL);
            if (each->failures <= MOST_FAILURES)
                each->failures++;
            if (may_be_retried(each))
                record->calls_to_retry = CALLS_TO_FIRST_READMISSION << 2 * (each->failures - 1);
        }
}

/* ---- The transition ------------------------------------------------------------------------ */

/* Those from EVENT_FAILED on. */
static void take_event_of_impl(shape_record *record, const shape_event *event)
{
    candidate *who = event->who;
    switch (event->kind) {
    case EVENT_FAILED:
    case EVENT_REJECTED:
        exclude(who, event->kind == EVENT_FAILED ? KPICK_STATE_FAILED : KPICK_STATE_REJECTED,
                event->why);
        break;
    case EVENT_JOINED:
        who->is_retired = true;
        who->failure_code = NO_FAILURE_CODE;
        append(record, who);
        break;
    case EVENT_LISTED:
    case EVENT_RETIRED:
        set_retired(who, event->kind == EVENT_RETIRED);
        break;
    case EVENT_PASSED:
        who->is_unchecked = false;
        who->state = KPICK_STATE_UNTRIED;
        cancel_race(record);
        break;
    case EVENT_UNCHECKED:
        who->is_unchecked = true;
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
    default:
        break;
    }
}

static void take_event(shape_record *record, const shape_event *event)
{
    candidate *who = event->who;
    switch (event->kind) {
    case EVENT_REVIEWED:
        review(record);
        break;
    case EVENT_FIELD_CHANGED:
        append(record, who);
        record->method = event->method;
        forget(record);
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
            if (!each->impl->is_known_wrong || each->has_passed)
                readmit(each);
        record->is_agreed = false;
        record->shortlists_seen = 0;
        record->stage = SHAPE_RACING;
        forget(record);
        break;
    case EVENT_FORGOTTEN:
        record->earlier_winner = NULL;
        forget(record);
        break;
    case EVENT_CHALLENGED:
        race_winner(record, who);
        record->challenger = who;
        break;
    case EVENT_SURVIVED:
        end_challenge(record, event->report);
        break;
    case EVENT_RETRY_DUE:
        retry_failed(record);
        break;
    case EVENT_BELOW_FLOOR:
        record->measured.verdict = event->verdict;
        record->retries = MAX_RETRIES;
        if (record->story)
            record->story->is_below_floor = true;
        break;
    default:
        take_event_of_impl(record, event);
    }
}

/* One that is unchecked counts, while there is a reference to check it by. */
static bool has_rival(const candidate *who)
{
    const kpick_op *op = who->record->op;
    bool can_check = who == record_reference(who->record) && !op->context->frozen;
    for (const candidate *each = who->record->candidates; each; each = each->next)
        if (each != who && (can_check ? candidate_is_open(each) : candidate_is_usable(each)))
            return true;
    return false;
}

static shape_state state_for(const shape_record *record, shape_decision *now)
{
    const kpick_op *op = record->op;
    candidate *first = op->forced ? shape_forced(record) : first_usable(record->candidates);
    *now = (shape_decision){0};
    if (op->is_collective && !record->is_agreed)
        return SHAPE_UNAGREED;
    if (!first)
        return SHAPE_UNSERVABLE;
    if (op->forced) {
        *now = (shape_decision){first, KPICK_CLEAR, KPICK_SOURCE_FORCED};
    } else if (!has_rival(first) && first->impl->family && !first->is_searched) {
        *now =
            (shape_decision){first, KPICK_PROVISIONAL,
                             first->listed_ns > 0 ? KPICK_SOURCE_PREDICTED : KPICK_SOURCE_DEFAULT};
    } else if (!has_rival(first)) {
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

static uint32_t *countdowns_for(const shape_record *record)
{
    /* Below this a call is lost in the reading of the clock, and counting it would show. */
    const double shortest_watched_ns = 40;
    kpick_op *op = record->op;
    if (record->state != SHAPE_DECIDED || !record->measured.winner)
        return NULL;
    double cost_ns = record->measured.winner->report.estimate_ns;
    if (!op->policy.watch_every && (!shape_is_audited(record) || will_retry(record) ||
                                    (cost_ns > 0 && cost_ns < shortest_watched_ns)))
        return NULL;
    /* Two events and their polls, and filler where the stream runs dry. */
    const double events_ns = 10000;
    unsigned bits = audit_period_bits(
        cost_ns, op->device ? events_ns + filler_run_ns(record->measured.winner->impl->need) : 0);
    unsigned fewest = !op->device                               ? 0
                      : record->method.clock == TIMED_BY_EVENTS ? FEWEST_BITS_BY_EVENTS
                                                                : FEWEST_BITS_BY_WAITING;
    return op_countdowns(op, record->in_force.source == KPICK_SOURCE_CACHED,
                         op->policy.watch_every ? 0
                         : bits > fewest        ? bits
                                                : fewest);
}

/* Calls through plans tell nobody that they are running, so what those point at is pinned. A server
 * that is not prepared yet leaves the last one in place. */
static void publish(shape_record *record, bool was_stale)
{
    const kpick_policy *policy = &record->op->policy;
    bool is_decided = record->state == SHAPE_DECIDED;
    candidate *winner = is_decided || record->state == SHAPE_FIXED ? record->in_force.winner : NULL;
    /* Its points change one by one, and the last one standing has won nothing. */
    bool is_whole = record->listings == record->listings_seen;
    winner = winner && is_whole && candidate_is_prepared(winner) ? winner : NULL;
    candidate *server = record->has_serve_only ? shape_server(record) : NULL;
    if (server && !candidate_is_prepared(server))
        server = candidate_is_usable(record->server) ? record->server : NULL;
    bool has_trigger = is_decided && (record->calls_left != INT64_MAX || policy->rerace_after_ns);
    if (!was_stale && record->locked_in == winner && record->server == server &&
        record->has_trigger == has_trigger)
        return;

    if (winner)
        winner->is_pinned = true;
    if (server)
        server->is_pinned = true;
    record->has_trigger = has_trigger;
    record->countdowns = countdowns_for(record);
    record->locked_in = winner;
    record->server = server;
    bindings_publish(record);
}

void shape_apply(shape_record *record, shape_event event)
{
    shape_state before = record->state;
    take_event(record, &event);
    record->state = state_for(record, &record->in_force);
    publish(record, event.kind == EVENT_REVIEWED || event.kind == EVENT_RETRY_DUE ||
                        record->state != before);
    usage_classify(record);
}
