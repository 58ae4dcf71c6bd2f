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

uint64_t key_shape_hash(const char *op, const int64_t *shape, size_t rank)
{
    uint64_t hash = hash_text(SEED_OP, op);
    for (size_t i = 0; i < rank; i++)
        hash = hash_word(hash, (uint64_t)shape[i]);
    return hash;
}

static key_hashes hash_all_but_shape(const cache_decision *key)
{
    key_hashes hashes = {.op = hash_text(SEED_OP, key->op), .rank = key->rank};
    hashes.rest = hash_text(SEED_CLOCK, key->clock) + hash_text(SEED_DEVICE, key->device) +
                  hash_text(SEED_TAG, key->tag) + hash_text(SEED_CHECK, check_of(key)) +
                  hash_word(SEED_BUCKET, key->is_bucket);
    for (size_t i = 0; i < key->impl_count; i++)
        hashes.impls += hash_text(hash_text(SEED_IMPL, key->impls[i].name), key->impls[i].version);
    return hashes;
}

fingerprint key_fingerprint(const cache_decision *decision)
{
    key_hashes hashes = hash_all_but_shape(decision);
    hashes.shape = key_shape_hash(decision->op, decision->shape, decision->rank);
    fingerprint print = decision_print(hashes);
    return is_provisional(decision) ? (fingerprint){print.shape, ~print.key, print.family} : print;
}

fingerprint key_model_fingerprint(const cache_decision *key)
{
    return model_print(hash_all_but_shape(key));
}

fingerprint key_search_fingerprint(const cache_decision *key)
{
    key_hashes hashes = hash_all_but_shape(key);
    hashes.shape = key_shape_hash(key->op, key->shape, key->shape ? key->rank : 0);
    return search_print(hashes);
}

uint64_t key_family(const cache_decision *key)
{
    cache_decision bare = *key;
    bare.impl_count = 0;
    return decision_print(hash_all_but_shape(&bare)).family;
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

bool key_same_impls(const cache_decision *stored, const cache_decision *wanted)
{
    return stored->impl_count == wanted->impl_count && !first_unmatched(stored, wanted);
}

static unsigned family_distance(const cache_decision *stored, const cache_decision *wanted)
{
    /* An entry of this device says the most about a miss, so the device outweighs the rest. */
    unsigned distance = strcmp(stored->device, wanted->device) != 0 ? 7 : 0;
    distance += strcmp(stored->clock, wanted->clock) != 0;
    distance += strcmp(stored->tag, wanted->tag) != 0;
    distance += stored->is_bucket != wanted->is_bucket;
    distance += strcmp(check_of(stored), check_of(wanted)) != 0;
    return distance;
}

bool key_same_family(const cache_decision *left, const cache_decision *right)
{
    return left->rank == right->rank && strcmp(left->op, right->op) == 0 &&
           family_distance(left, right) == 0;
}

/* A CPU's identity ends in ", 2 cores". */
static size_t length_before_cores(const char *device)
{
    const char *last = strrchr(device, ',');
    return last && strstr(last, " core") ? (size_t)(last - device) : strlen(device);
}

bool key_same_hardware(const cache_decision *left, const cache_decision *right)
{
    size_t length = length_before_cores(left->device);
    return left->rank == right->rank && strcmp(left->op, right->op) == 0 &&
           length == length_before_cores(right->device) &&
           memcmp(left->device, right->device, length) == 0;
}

bool key_is_kin(const cache_decision *left, const cache_decision *right)
{
    return key_same_hardware(left, right) && strcmp(left->clock, right->clock) == 0 &&
           strcmp(left->tag, right->tag) == 0 && left->is_bucket == right->is_bucket;
}

uint64_t cache_build_bits(const cache_decision *decision)
{
    char *end = NULL;
    uint64_t objects = decision->build ? strtoull(decision->build, &end, 16) : 0;
    return end && *end ? objects << 32 | (uint32_t)strtoull(end + 1, NULL, 16) : 0;
}

const char *key_change(const cache_decision *stored, const cache_decision *wanted)
{
    if (cache_is_rebuilt(cache_build_bits(stored), cache_build_bits(wanted)))
        return "the impls were rebuilt";
    if (strcmp(stored->device, wanted->device) != 0)
        return "the count of usable cores differs";
    if (*check_of(wanted) && strcmp(check_of(stored), check_of(wanted)) != 0)
        return "they were not held to this check";
    return NULL;
}

unsigned key_distance(const cache_decision *stored, const cache_decision *wanted)
{
    unsigned distance = family_distance(stored, wanted);
    distance += is_provisional(stored) != is_provisional(wanted);
    distance += !key_same_impls(stored, wanted);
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
    /* A program with no check takes any. */
    if (*check_of(wanted))
        describe_field(&difference, "check", check_of(stored), check_of(wanted));
    if (stored->is_bucket != wanted->is_bucket)
        add_clause(&difference, "the bucket differs: %s is cached",
                   stored->is_bucket ? "a bucket" : "an exact shape");
    if (is_provisional(stored) && !is_provisional(wanted))
        add_clause(&difference, "only a provisional verdict is cached");
    describe_impls(&difference, stored, wanted);
    return difference;
}
