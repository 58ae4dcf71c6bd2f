/* A candidate's standing in its record. */
#include <stdlib.h>

#include "dispatch/lineup.h"
#include "support/text.h"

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

void candidate_exclude(candidate *who, kpick_impl_state state, const char *why)
{
    shape_record *record = who->record;
    if (!who->failure_code)
        who->failure_code = NO_FAILURE_CODE;
    who->state = state;
    if (why)
        candidate_set_why(who, why);
    candidate_set_preference(who, 0);
    if (record->measured.winner == who)
        record_forget(record);
    else if (record->live)
        lineup_withdraw(record->live, who);
}

void candidate_readmit(candidate *who)
{
    who->failure_code = 0;
    who->surcharge_ns = 0;
    who->state = who->is_unchecked ? KPICK_STATE_UNCHECKED : KPICK_STATE_UNTRIED;
    candidate_set_why(who, NULL);
    candidate_set_preference(who, who->report.estimate_ns);
}
