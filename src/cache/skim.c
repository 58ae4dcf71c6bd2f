#include "cache/skim.h"

#include <string.h>

#include "cache/entry.h"

/* Each digit count is the most that cannot pass its field's limit. */
enum { MAX_SKIMMED_IMPLS = 128, MAX_SAMPLES_DIGITS = 9, MAX_DIGITS = 18 };

/* A skip_ function moves past what it names, or gives false. */
typedef struct {
    const char *at;
    const char *end;
} cursor;

static inline bool skip(cursor *text, const char *literal)
{
    size_t length = strlen(literal);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, literal, length) != 0)
        return false;
    text->at += length;
    return true;
}

/* The bytes of an unescaped letter; 0 for none, and for the rare ones with narrower rules. */
static size_t letter_length(const cursor *text)
{
    unsigned char lead = (unsigned char)*text->at;
    if (lead < 0x80)
        return lead >= ' ';
    size_t length = lead < 0xE0 ? 2 : 3;
    if (lead < 0xC2 || lead == 0xE0 || lead == 0xED || lead > 0xEF ||
        (size_t)(text->end - text->at) < length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (((unsigned char)text->at[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

static bool skip_string(cursor *text, uint64_t *hash)
{
    cursor rest = *text;
    if (!skip(&rest, "\""))
        return false;
    uint64_t running = hash_begin(*hash);
    while (rest.at < rest.end && *rest.at != '"') {
        if (skip(&rest, "\\") && (rest.at == rest.end || (*rest.at != '"' && *rest.at != '\\')))
            return false;
        size_t length = letter_length(&rest);
        if (length == 0)
            return false;
        while (length-- > 0)
            running = hash_byte(running, *rest.at++);
    }
    *hash = hash_end(running);
    *text = rest;
    return skip(text, "\"");
}

static bool skip_count(cursor *text, ptrdiff_t most_digits, uint64_t *count)
{
    const char *first = text->at;
    for (*count = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        *count = *count * 10 + (uint64_t)(*text->at - '0');
    ptrdiff_t digits = text->at - first;
    return digits == 1 || (digits > 1 && digits <= most_digits && *first != '0');
}

static bool skip_shape(cursor *text, uint64_t *hash, uint64_t *rank)
{
    for (*rank = 0; !skip(text, "]"); ++*rank) {
        if (*rank == KPICK_MAX_RANK || (*rank > 0 && !skip(text, ",")))
            return false;
        bool negative = skip(text, "-");
        uint64_t size;
        if (!skip_count(text, MAX_DIGITS, &size))
            return false;
        *hash = hash_word(*hash, negative ? 0 - size : size);
    }
    return true;
}

static bool skip_losing_state(cursor *text)
{
    return skip(text, ",\"slower\",") || skip(text, ",\"tied\",") ||
           skip(text, ",\"unresolved\",") || skip(text, ",\"declined\",") ||
           skip(text, ",\"failed\",") || skip(text, ",\"rejected\",") ||
           skip(text, ",\"untried\",") || skip(text, ",\"unchecked\",");
}

/* The rest of an impl's row, after its version. */
static bool skip_outcome(cursor *text, bool is_first)
{
    uint64_t ignored = 0;
    return (is_first ? skip(text, ",\"winner\",") : skip_losing_state(text)) &&
           skip_count(text, MAX_SAMPLES_DIGITS, &ignored) && skip(text, ",") &&
           skip_count(text, MAX_DIGITS, &ignored) &&
           (!skip(text, ",") || skip_string(text, &ignored)) && skip(text, "]");
}

/* Gives their count, or 0. */
static size_t skip_impls(cursor *text, bool is_model, uint64_t *sum)
{
    uint64_t names[MAX_SKIMMED_IMPLS];
    for (size_t count = 0; count < MAX_SKIMMED_IMPLS; count++) {
        uint64_t hash = SEED_IMPL;
        if (!skip(text, "[") || !skip_string(text, &hash))
            return 0;
        for (size_t earlier = 0; earlier < count; earlier++)
            if (names[earlier] == hash)
                return 0;
        names[count] = hash;
        if (!skip(text, ",") || !skip_string(text, &hash) ||
            !(is_model ? skip(text, "]") : skip_outcome(text, count == 0)))
            return 0;
        *sum += hash;
        if (!skip(text, ","))
            return skip(text, "]") ? count + 1 : 0;
    }
    return 0;
}

/* This and skip_model take what lies between the op and the clock. */
static bool skip_decision(cursor *text, key_hashes *hashes)
{
    hashes->shape = hashes->op;
    return skip(text, ",\"shape\":[") && skip_shape(text, &hashes->shape, &hashes->rank) &&
           (skip(text, ",\"verdict\":\"clear\"") || skip(text, ",\"verdict\":\"tie\"")) &&
           skip(text, ",\"impls\":[") && skip_impls(text, false, &hashes->impls);
}

static bool skip_cost(cursor *text, uint64_t rank, size_t impl_count)
{
    uint64_t ignored = 0, its_rank, impl, time;
    return skip(text, "[[") && skip_shape(text, &ignored, &its_rank) && its_rank == rank &&
           skip(text, ",") && skip_count(text, MAX_DIGITS, &impl) && impl < impl_count &&
           skip(text, ",") && skip_count(text, MAX_DIGITS, &time) && time > 0 && skip(text, ",") &&
           skip_count(text, MAX_DIGITS, &ignored) && skip(text, "]");
}

static bool skip_model(cursor *text, key_hashes *hashes)
{
    if (!skip(text, ",\"rank\":") || !skip_count(text, MAX_DIGITS, &hashes->rank) ||
        hashes->rank > KPICK_MAX_RANK || !skip(text, ",\"impls\":["))
        return false;
    size_t impl_count = skip_impls(text, true, &hashes->impls);
    if (impl_count == 0 || !skip(text, ",\"settings\":["))
        return false;
    uint64_t ignored;
    for (size_t i = 0; !skip(text, "],\"costs\":["); i++)
        if (i == CACHE_MAX_SETTINGS || (i > 0 && !skip(text, ",")) ||
            !skip_count(text, MAX_DIGITS, &ignored))
            return false;
    for (size_t i = 0; !skip(text, "]"); i++)
        if (i == CACHE_MAX_COSTS || (i > 0 && !skip(text, ",")) ||
            !skip_cost(text, hashes->rank, impl_count))
            return false;
    return true;
}

static bool skip_text_field(cursor *text, const char *label, uint64_t seed, uint64_t *sum)
{
    if (!skip(text, label) || !skip_string(text, &seed))
        return false;
    *sum += seed;
    return true;
}

static bool skip_optional_field(cursor *text, const char *label, uint64_t seed, uint64_t *sum)
{
    if (skip(text, label))
        return skip_text_field(text, "", seed, sum);
    *sum += hash_bytes(seed, "", 0);
    return true;
}

bool skim_entry(text_span line, fingerprint *print)
{
    cursor text = {line.bytes, line.bytes + line.length};
    key_hashes hashes = {.op = SEED_OP};
    bool is_model = skip(&text, MODEL_START);
    bool known = line.length <= ENTRY_MAX_BYTES && (is_model || skip(&text, ENTRY_START "1")) &&
                 skip(&text, ",\"op\":") && skip_string(&text, &hashes.op) &&
                 (is_model ? skip_model(&text, &hashes) : skip_decision(&text, &hashes)) &&
                 skip_text_field(&text, ",\"clock\":", SEED_CLOCK, &hashes.rest) &&
                 skip_text_field(&text, ",\"device\":", SEED_DEVICE, &hashes.rest) &&
                 skip_optional_field(&text, ",\"tag\":", SEED_TAG, &hashes.rest) &&
                 skip_optional_field(&text, ",\"check\":", SEED_CHECK, &hashes.rest);
    hashes.rest += hash_word(SEED_BUCKET, skip(&text, ",\"bucket\":true"));
    known = known && skip_optional_field(&text, ",\"build\":", 0, &(uint64_t){0});
    *print = is_model ? model_print(hashes) : decision_print(hashes);
    return known && skip(&text, "}") && text.at == text.end;
}
