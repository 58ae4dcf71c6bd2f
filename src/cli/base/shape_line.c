#include "cli/base/shape_line.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cache/shape_log.h"
#include "support/error.h"

static const char DIGITS[] = "0123456789";
static const char TIMES_SIGN[] = "\u00D7";

/* What lies between two fields. */
typedef struct {
    char kind;    /* ',', ';', '\t' or 'x'; ' ' for spaces alone */
    size_t marks; /* commas, semicolons and x's: two of them enclose an empty field */
    size_t tabs;
} gap;

/* A spreadsheet's #N/A is no comment. */
static bool is_at_end(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; *text == '#' && i < sizeof errors / sizeof *errors; i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return false;
    return !*text || *text == '#';
}

static bool starts_number(const char *text)
{
    text += strspn(text, "\" ([{");
    text += *text == '-' || *text == '+';
    return isdigit((unsigned char)*text);
}

/* A shape log quotes an op such as "3x3" but no integer, and a spreadsheet quotes all or none. */
static bool starts_op_like_a_number(const char *text)
{
    const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
    if (!end || memchr(text, ',', (size_t)(end - text)))
        return false;
    bool has_letters = text + strspn(text, "\"0123456789xX\u00D7.+- ([{}])") < end;
    return has_letters || (end[1] == ',' && end[2] != '"' && starts_number(end + 2));
}

static bool closes_field(const char *text)
{
    return *text == '"' ? strchr(",;\t #", text[1]) != NULL : *text && strchr(")]}", *text);
}

static const char *skip_gap(const char *text, bool among_numbers, gap *out)
{
    *out = (gap){.kind = ' '};
    for (;; text++) {
        bool is_sign = strncmp(text, TIMES_SIGN, strlen(TIMES_SIGN)) == 0;
        if (*text == ',' || *text == ';') {
            out->kind = *text;
            out->marks++;
        } else if (among_numbers && !out->marks && (is_sign || *text == 'x' || *text == 'X')) {
            text += is_sign;
            out->kind = 'x';
            out->marks++;
        } else if (*text == '\t') {
            out->tabs++;
        } else if (strncmp(text, "\"\"", 2) == 0 && text[2] != '"') {
            text++;
        } else if (*text != ' ' && !(among_numbers && !out->marks && closes_field(text))) {
            break;
        }
    }
    if (!out->marks && out->tabs)
        out->kind = '\t';
    return text;
}

/* Without quotes, a word goes on through spaces that no number follows. */
static const char *read_word(const char *text, char word[KPICK_MAX_NAME + 1])
{
    size_t length = 0;
    bool quoted = *text == '"';
    text += quoted;
    for (text += *text == '\'' && shape_log_escapes(text); *text; text++) {
        if (quoted && *text == '"' && *++text != '"')
            break;
        if (!quoted && (strchr(",;\t", *text) ||
                        (*text == ' ' && (starts_number(text) || is_at_end(text + 1)))))
            break;
        if (length < KPICK_MAX_NAME && (length > 0 || *text != ' '))
            word[length++] = *text;
    }
    /* No op's name ends in either. */
    while (length > 0 && strchr(" :", word[length - 1]))
        length--;
    word[length] = '\0';
    return text;
}

static kpick_status refuse_number(const char *text, const char *advice)
{
    bool quoted = *text == '"';
    size_t length = strcspn(text + quoted, quoted ? "\"" : ",;\t ");
    return error_set(KPICK_ERROR_INVALID, "\"%.*s\" %s", length < 60 ? (int)length : 60,
                     text + quoted, advice);
}

/* Takes 1024 and 1024.0. In 1.000 the point may separate thousands, and 1.02E+03 was rounded. */
static kpick_status read_number(const char **rest, int64_t *value)
{
    const char *text = *rest;
    if (!starts_number(text))
        return refuse_number(text, "is no integer; a line holds an op and then its shape, with "
                                   "no index or other column");
    const char *start = text + strspn(text, "\" ([{");
    const char *digits = start + (*start == '-' || *start == '+');
    char *end = NULL;
    errno = 0;
    *value = strtoll(start, &end, 10);
    if (errno == ERANGE)
        return refuse_number(text, "does not fit in 64 bits");
    if (digits[0] == '0' && isdigit((unsigned char)digits[1]))
        return refuse_number(text, "starts with a zero; write no thousands separator");
    if (digits[0] == '0' && digits[1] == 'x')
        return refuse_number(text, "may be hexadecimal; write decimal integers between commas");
    bool starts_range = strncmp(end, "..", 2) == 0;
    if (*end == '.' && !starts_range && strspn(end + 1, DIGITS) != 3)
        end += 1 + strspn(end + 1, "0");
    bool is_quoted = *text == '"' && !strchr("([{", text[1]);
    bool splits_quotes = is_quoted && (*end == ',' || (*end == ' ' && starts_number(end)));
    bool ends_well = !*end || starts_range || strchr(",;\t #xX\")]}", *end) ||
                     strncmp(end, TIMES_SIGN, strlen(TIMES_SIGN)) == 0;
    if (splits_quotes || !ends_well)
        return refuse_number(text, "is no plain integer; write every digit, with no thousands "
                                   "separator, fraction or unit");
    *rest = end;
    return KPICK_OK;
}

static bool starts_calls(const char *text)
{
    return strncasecmp(text + (*text == '"'), "calls=", strlen("calls=")) == 0;
}

static kpick_status read_calls(const char *text, shape_line *out)
{
    text = strchr(text, '=') + 1;
    kpick_status status = read_number(&text, &out->calls);
    gap after;
    return status == KPICK_OK && (out->calls < 1 || !is_at_end(skip_gap(text, true, &after)))
               ? error_set(KPICK_ERROR_INVALID, "calls=N must end the line, with N at least 1")
               : status;
}

static kpick_status read_range(const char **rest, int64_t *first, int64_t *last)
{
    kpick_status status = read_number(rest, first);
    *last = *first;
    if (status != KPICK_OK || strncmp(*rest, "..", 2) != 0)
        return status;
    *rest += 2;
    status = read_number(rest, last);
    return status == KPICK_OK && (*first < 0 || *last < *first)
               ? error_set(KPICK_ERROR_INVALID, "a range goes up from 0 or more, such as 1..512")
               : status;
}

static kpick_status read_numbers(const char *text, shape_line *out)
{
    for (char separator = 0;;) {
        if (out->rank == KPICK_MAX_RANK)
            return error_set(KPICK_ERROR_LIMIT, "past the limit of %d integers", KPICK_MAX_RANK);
        kpick_status status = read_range(&text, &out->shape[out->rank], &out->last[out->rank]);
        out->rank++;
        if (status != KPICK_OK)
            return status;
        gap between;
        text = skip_gap(text, true, &between);
        if (is_at_end(text))
            return between.kind == 'x' ? error_set(KPICK_ERROR_INVALID, "no integer follows the x")
                                       : KPICK_OK;
        if (starts_calls(text))
            return read_calls(text, out);
        if (between.marks > 1)
            return error_set(KPICK_ERROR_INVALID, "the field after integer %zu is empty",
                             out->rank);
        if (separator && between.kind != separator && starts_number(text))
            return error_set(KPICK_ERROR_INVALID,
                             "two kinds of separator lie between the integers; use one, and no "
                             "thousands separator or decimal comma");
        separator = between.kind;
    }
}

kpick_status shape_line_parse(const char *text, shape_line *out)
{
    enum { MAX_WORDS = sizeof out->words / sizeof *out->words };
    out->word_count = out->rank = 0;
    out->calls = 1;
    gap between;
    text = skip_gap(text, false, &between);
    out->empty_fields = between.marks ? between.marks : between.tabs;
    while (!is_at_end(text) && !(out->word_count == 1 && starts_calls(text)) &&
           (!starts_number(text) || (!out->word_count && starts_op_like_a_number(text)))) {
        out->word_count += out->word_count < MAX_WORDS;
        text = skip_gap(read_word(text, out->words[out->word_count - 1]), false, &between);
    }
    if (is_at_end(text))
        return KPICK_OK;
    if (starts_calls(text))
        return read_calls(text, out);
    if (out->word_count > 1)
        return refuse_number(out->words[1], "is no integer; a line holds an op and then its shape");
    if (out->word_count == 1 && between.marks > 1)
        return error_set(KPICK_ERROR_INVALID, "the field after the op is empty");
    return read_numbers(text, out);
}

kpick_status read_shape(const option_spec *option, const char *text, void *field)
{
    (void)option;
    shape_line *line = field;
    kpick_status status = shape_line_parse(text, line);
    return status == KPICK_OK && (line->word_count || line->empty_fields || !line->rank ||
                                  memcmp(line->shape, line->last, line->rank * sizeof *line->last))
               ? error_set(KPICK_ERROR_INVALID, "expected integers, such as 64,3072,768")
               : status;
}
