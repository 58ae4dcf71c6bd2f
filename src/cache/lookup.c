#include "cache/lookup.h"

#include <stdlib.h>
#include <string.h>

#include "cache/entry.h"

/* The two have one key. A reason is only words, so it is left out if it does not fit in memory. */
static void copy_outcome(cache_decision *to, const cache_decision *stored)
{
    to->verdict = stored->verdict;
    to->was_checked = *stored->check;
    to->stored_build = cache_build_bits(stored);
    to->change = key_change(stored, to);
    for (size_t i = 0; i < to->impl_count; i++) {
        cache_impl *impl = &to->impls[i];
        const cache_impl *source = key_impl_named(stored, impl->name);
        impl->state = source->state;
        impl->place = source->place;
        impl->samples = source->samples;
        impl->estimate_ns = source->estimate_ns;
        impl->why = source->why ? strdup(source->why) : NULL;
    }
}

kpick_status lookup_outcome(text_span line, cache_decision *decision)
{
    parsed_entry entry = {0};
    entry_kind kind = entry_parse(line.bytes, line.length, &entry);
    bool found = kind == ENTRY_SOUND && key_same_shape(&entry.decision, decision) &&
                 key_distance(&entry.decision, decision) == 0;
    if (found)
        copy_outcome(decision, &entry.decision);
    entry_release(&entry);
    if (kind == ENTRY_NO_MEMORY)
        return KPICK_ERROR_NO_MEMORY;
    return found ? KPICK_OK : KPICK_ERROR_NOT_FOUND;
}

/* Lower is better: one that holds, then one that is final, then one that was checked. */
static unsigned rank_kin(const cache_decision *stored, const cache_decision *key)
{
    return 4U * (key_change(stored, key) != NULL) + 2U * (stored->verdict == KPICK_PROVISIONAL) +
           !*stored->check;
}

bool lookup_kin(text_span lines, cache_decision *decision)
{
    parsed_entry entry = {0};
    text_span best = {0};
    unsigned least = UINT_MAX;
    for (size_t at = 0, length; at < lines.length; at += length + 1) {
        length = strcspn(lines.bytes + at, "\n");
        const cache_decision *stored = &entry.decision;
        if (entry_parse(lines.bytes + at, length, &entry) == ENTRY_SOUND &&
            key_same_shape(stored, decision) && key_is_kin(stored, decision) &&
            key_same_impls(stored, decision) && rank_kin(stored, decision) < least) {
            least = rank_kin(stored, decision);
            best = (text_span){lines.bytes + at, length};
        }
    }
    bool found = best.length > 0 && entry_parse(best.bytes, best.length, &entry) == ENTRY_SOUND;
    if (found)
        copy_outcome(decision, &entry.decision);
    entry_release(&entry);
    return found;
}

/* The line may list the impls in another order than the key does. */
static kpick_status take_model(parsed_entry *entry, const cache_decision *key, cache_model *out)
{
    uint32_t *from_place = calloc(key->impl_count, sizeof *from_place);
    if (!from_place)
        return KPICK_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < key->impl_count; i++)
        from_place[key_impl_named(&entry->decision, key->impls[i].name)->place] = i;
    *out = entry->model;
    entry->model = (cache_model){0};
    for (size_t i = 0; i < out->cost_count; i++)
        out->costs[i].impl = from_place[out->costs[i].impl];
    free(from_place);
    return KPICK_OK;
}

kpick_status lookup_model(text_span line, const cache_decision *key, cache_model *out)
{
    parsed_entry entry = {0};
    entry_kind kind = entry_parse(line.bytes, line.length, &entry);
    kpick_status status = kind == ENTRY_NO_MEMORY ? KPICK_ERROR_NO_MEMORY : KPICK_ERROR_NOT_FOUND;
    if (kind == ENTRY_MODEL && key_same_family(&entry.decision, key) &&
        key_same_impls(&entry.decision, key))
        status = take_model(&entry, key, out);
    entry_release(&entry);
    return status;
}

key_difference lookup_explain_miss(text_span lines, const cache_decision *key)
{
    key_difference difference = {""};
    unsigned least = UINT_MAX;
    parsed_entry entry = {0};
    for (size_t at = 0; at < lines.length;) {
        size_t length = strcspn(lines.bytes + at, "\n");
        if (entry_parse(lines.bytes + at, length, &entry) == ENTRY_SOUND &&
            key_same_shape(&entry.decision, key) && key_distance(&entry.decision, key) < least) {
            least = key_distance(&entry.decision, key);
            difference = key_describe_difference(&entry.decision, key);
        }
        at += length + 1;
    }
    entry_release(&entry);
    return difference;
}
