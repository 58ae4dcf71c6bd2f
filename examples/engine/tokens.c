#include "tokens.h"

#include <limits.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "require.h"

/* The file spells each byte as a printable character: itself, or else one from 256 on. */
static char byte_spelled(wchar_t letter)
{
    int place = letter - 256;
    return (char)(place < 0 ? letter : place <= 32 ? place : place <= 66 ? place + 94 : 173);
}

json_t *tokens_load(const char *folder, int64_t vocabulary)
{
    char path[PATH_MAX], bytes[256];
    snprintf(path, sizeof path, "%s/vocab.json", folder);
    json_error_t error;
    json_t *spelled = json_load_file(path, 0, &error), *numbers = json_object(), *number;
    REQUIRE(spelled, "%s: %s", path, error.text);
    const char *spelling;
    json_object_foreach(spelled, spelling, number)
    {
        wchar_t letters[sizeof bytes];
        size_t length = mbstowcs(letters, spelling, sizeof bytes);
        json_int_t value = json_integer_value(number);
        REQUIRE(length < sizeof bytes && value >= 0 && value < vocabulary,
                "%s: the model has no token %s", path, spelling);
        for (size_t i = 0; i < length; i++)
            bytes[i] = byte_spelled(letters[i]);
        json_object_setn_nocheck(numbers, bytes, length, number);
    }
    json_decref(spelled);
    return numbers;
}

typedef enum { END, SPACE, LETTER, DIGIT, OTHER } kind;

/* Of the character at *text, which moves past it. */
static kind take(const char **text)
{
    wchar_t letter = 0;
    int length = mbtowc(&letter, *text, MB_LEN_MAX);
    *text += length < 0 ? 1 : length;
    wint_t code = (wint_t)letter;
    return !length          ? END
           : iswspace(code) ? SPACE
           : iswalpha(code) ? LETTER
           : iswdigit(code) ? DIGIT
                            : OTHER;
}

/* A word is a contraction, a run of one kind with the space before it, or other spaces. */
static const char *end_of_word(const char *text)
{
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; i < sizeof contractions / sizeof *contractions; i++)
        if (!strncmp(text, contractions[i], strlen(contractions[i])))
            return text + strlen(contractions[i]);
    const char *next = text + (text[0] == ' ' && text[1]), *last = text;
    kind first = take(&next), after;
    next = first == SPACE ? text + mblen(text, MB_LEN_MAX) : next;
    const char *end = next;
    while ((after = take(&next)) == first) {
        last = end;
        end = next;
    }
    return first == SPACE && after != END && last > text ? last : end;
}

static int32_t number_of(const json_t *numbers, const char *bytes, size_t length)
{
    const json_t *number = json_object_getn(numbers, bytes, length);
    return number ? (int32_t)json_integer_value(number) : INT32_MAX;
}

/* Tokens are numbered in the order of their merges. `sizes` ends as their lengths. */
static size_t merge(const json_t *numbers, const char *word, size_t count, int32_t *sizes)
{
    for (size_t i = 0; i < count; i++)
        sizes[i] = 1;
    for (;; count--) {
        int32_t least = INT32_MAX;
        size_t place = 0;
        for (size_t i = 0, at = 0; i + 1 < count; at += (size_t)sizes[i++]) {
            int32_t number = number_of(numbers, word + at, (size_t)sizes[i] + (size_t)sizes[i + 1]);
            place = number < least ? i : place;
            least = number < least ? number : least;
        }
        if (least == INT32_MAX)
            return count;
        sizes[place] += sizes[place + 1];
        memmove(sizes + place + 1, sizes + place + 2, (count - place - 2) * sizeof *sizes);
    }
}

int64_t tokens_encode(const json_t *numbers, const char *text, int32_t *tokens)
{
    int32_t *next = tokens;
    while (*text) {
        size_t count = merge(numbers, text, (size_t)(end_of_word(text) - text), next);
        for (; count > 0; count--, next++) {
            size_t length = (size_t)*next;
            *next = number_of(numbers, text, length);
            REQUIRE(*next != INT32_MAX, "no token has the byte %d", (unsigned char)*text);
            text += length;
        }
    }
    return next - tokens;
}

void tokens_print(json_t *numbers, int32_t token)
{
    for (void *at = json_object_iter(numbers); at; at = json_object_iter_next(numbers, at))
        if (json_integer_value(json_object_iter_value(at)) == token)
            fwrite(json_object_iter_key(at), 1, json_object_iter_key_len(at), stdout);
    fflush(stdout);
}
