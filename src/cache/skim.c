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

static bool skip_shape(cursor *text, uint64_t *hash)
{
    for (size_t rank = 0; !skip(text, "]"); rank++) {
        if (rank == KPICK_MAX_RANK || (rank > 0 && !skip(text, ",")))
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

static bool skip_impls(cursor *text, uint64_t *sum)
{
    uint64_t names[MAX_SKIMMED_IMPLS];
    for (size_t count = 0; count < MAX_SKIMMED_IMPLS; count++) {
        uint64_t hash = SEED_IMPL;
        if (!skip(text, "[") || !skip_string(text, &hash))
            return false;
        for (size_t earlier = 0; earlier < count; earlier++)
            if (names[earlier] == hash)
                return false;
        names[count] = hash;
        if (!skip(text, ",") || !skip_string(text, &hash) || !skip_outcome(text, count == 0))
            return false;
        *sum += hash;
        if (!skip(text, ","))
            return skip(text, "]");
    }
    return false;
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
    uint64_t shape = SEED_OP;
    uint64_t rest = 0;
    bool known = line.length <= ENTRY_MAX_BYTES && skip(&text, ENTRY_START "1,\"op\":") &&
                 skip_string(&text, &shape) && skip(&text, ",\"shape\":[") &&
                 skip_shape(&text, &shape) &&
                 (skip(&text, ",\"verdict\":\"clear\"") || skip(&text, ",\"verdict\":\"tie\"")) &&
                 skip(&text, ",\"impls\":[") && skip_impls(&text, &rest) &&
                 skip_text_field(&text, ",\"clock\":", SEED_CLOCK, &rest) &&
                 skip_text_field(&text, ",\"device\":", SEED_DEVICE, &rest) &&
                 skip_optional_field(&text, ",\"tag\":", SEED_TAG, &rest) &&
                 skip_optional_field(&text, ",\"check\":", SEED_CHECK, &rest);
    rest += hash_word(SEED_BUCKET, skip(&text, ",\"bucket\":true"));
    *print = (fingerprint){shape, shape + rest};
    return known && skip(&text, "}") && text.at == text.end;
}
