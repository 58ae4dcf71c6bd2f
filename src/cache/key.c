#include "cache/key.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache/entry.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

static const char *check_of(const cache_decision *decision)
{
    return decision->check ? decision->check : "";
}

/* Part of the key, so that a provisional entry can never replace a final one. */
static bool is_provisional(const cache_decision *decision)
{
    return decision->verdict == KPICK_PROVISIONAL;
}

bool key_same_shape(const cache_decision *left, const cache_decision *right)
{
    return left->rank == right->rank && strcmp(left->op, right->op) == 0 &&
           (left->rank == 0 ||
            memcmp(left->shape, right->shape, left->rank * sizeof *left->shape) == 0);
}

fingerprint key_fingerprint(const cache_decision *decision)
{
    uint64_t shape = hash_text(SEED_OP, decision->op);
    for (size_t i = 0; i < decision->rank; i++)
        shape = hash_word(shape, (uint64_t)decision->shape[i]);
    uint64_t key = shape + hash_text(SEED_CLOCK, decision->clock) +
                   hash_text(SEED_DEVICE, decision->device) + hash_text(SEED_TAG, decision->tag) +
                   hash_text(SEED_CHECK, check_of(decision)) +
                   hash_word(SEED_BUCKET, decision->is_bucket);
    for (size_t i = 0; i < decision->impl_count; i++)
        key += hash_text(hash_text(SEED_IMPL, decision->impls[i].name), decision->impls[i].version);
    return (fingerprint){shape, is_provisional(decision) ? ~key : key};
}

const cache_impl *key_impl_named(const cache_decision *stored, const char *name)
{
    const cache_impl wanted = {.name = name};
    return bsearch(&wanted, stored->impls, stored->impl_count, sizeof wanted,
                   entry_compare_impl_names);
}

/* A wanted impl that is not stored at its version, or NULL. */
static const cache_impl *first_unmatched(const cache_decision *stored, const cache_decision *wanted)
{
    for (size_t i = 0; i < wanted->impl_count; i++) {
        const cache_impl *match = key_impl_named(stored, wanted->impls[i].name);
        if (!match || strcmp(match->version, wanted->impls[i].version) != 0)
            return &wanted->impls[i];
    }
    return NULL;
}

unsigned key_distance(const cache_decision *stored, const cache_decision *wanted)
{
    /* An entry of this device says the most about a miss, so the device outweighs the rest. */
    unsigned distance = strcmp(stored->device, wanted->device) != 0 ? 7 : 0;
    distance += strcmp(stored->clock, wanted->clock) != 0;
    distance += strcmp(stored->tag, wanted->tag) != 0;
    distance += is_provisional(stored) != is_provisional(wanted);
    distance += stored->is_bucket != wanted->is_bucket;
    distance += strcmp(check_of(stored), check_of(wanted)) != 0;
    distance += stored->impl_count != wanted->impl_count || first_unmatched(stored, wanted);
    return distance;
}

__attribute__((format(printf, 2, 3))) static void add_clause(key_difference *difference,
                                                             const char *format, ...)
{
    size_t used = strlen(difference->text);
    if (used > 0 && used + 2 < sizeof difference->text)
        used = (size_t)(stpcpy(difference->text + used, "; ") - difference->text);
    va_list values;
    va_start(values, format);
    vsnprintf(difference->text + used, sizeof difference->text - used, format, values);
    va_end(values);
}

static void describe_field(key_difference *difference, const char *field, const char *stored,
                           const char *wanted)
{
    if (strcmp(stored, wanted) != 0)
        add_clause(difference, "the %s differs: \"%s\" is cached, not \"%s\"", field, stored,
                   wanted);
}

static bool has_impl(const cache_decision *wanted, const char *name)
{
    for (size_t i = 0; i < wanted->impl_count; i++)
        if (strcmp(wanted->impls[i].name, name) == 0)
            return true;
    return false;
}

static void describe_impls(key_difference *difference, const cache_decision *stored,
                           const cache_decision *wanted)
{
    const cache_impl *unmatched = first_unmatched(stored, wanted);
    const cache_impl *namesake = unmatched ? key_impl_named(stored, unmatched->name) : NULL;
    if (namesake) {
        add_clause(difference, "the version of impl \"%s\" differs: \"%s\" is cached, not \"%s\"",
                   unmatched->name, namesake->version, unmatched->version);
    } else if (unmatched) {
        add_clause(difference, "the impls differ: \"%s\" is new", unmatched->name);
    } else if (stored->impl_count > wanted->impl_count) {
        size_t gone = 0;
        while (has_impl(wanted, stored->impls[gone].name))
            gone++;
        add_clause(difference, "the impls differ: \"%s\" is gone", stored->impls[gone].name);
    }
}

key_difference key_describe_difference(const cache_decision *stored, const cache_decision *wanted)
{
    key_difference difference = {""};
    describe_field(&difference, "device", stored->device, wanted->device);
    describe_field(&difference, "clock", stored->clock, wanted->clock);
    describe_field(&difference, "tag", stored->tag, wanted->tag);
    describe_field(&difference, "check", check_of(stored), check_of(wanted));
    if (stored->is_bucket != wanted->is_bucket)
        add_clause(&difference, "the bucket differs: %s is cached",
                   stored->is_bucket ? "a bucket" : "an exact shape");
    if (is_provisional(stored) && !is_provisional(wanted))
        add_clause(&difference, "only a provisional verdict is cached");
    describe_impls(&difference, stored, wanted);
    return difference;
}
