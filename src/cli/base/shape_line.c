#include <ctype.h>

#include "cli/base/base.h"

static const char TIMES_SIGN[] = "\u00D7", NO_BREAK_SPACE[] = "\u00A0";

/* What lies between two fields. */
typedef struct {
    char kind;    /* ',', ';', '\t' or 'x'; ' ' for spaces alone */
    size_t marks; /* commas, semicolons and x's: two of them enclose an empty field */
    size_t tabs;
} gap;

/* Or at a comment. skip_gap has refused a '#' that may be a field. */
static bool is_at_end(const char *text)
{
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
        } else if ((strncmp(text, "\"\"", 2) == 0 && text[2] != '"') ||
                   strncmp(text, NO_BREAK_SPACE, 2) == 0) {
            text++;
        } else if (*text != ' ' && !(among_numbers && !out->marks && closes_field(text))) {
            break;
        }
    }
    if (!out->marks && out->tabs)
        out->kind = '\t';
    if (*text == '#' && out->marks + out->tabs > 0 && !strchr(" \t", text[1]))
        refuse("\"%.*s\" is no integer; put a space after the # of a comment",
               (int)strcspn(text, ",;\t "), text);
    return text;
}

/* Without quotes, a word goes on through spaces that no number follows. */
static const char *read_word(const char *text, char word[KPICK_MAX_NAME + 1])
{
    size_t length = 0;
    bool quoted = *text == '"';
    text += quoted;
    for (text += *text == '\'' && text_is_formula(text); *text; text++) {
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

static _Noreturn void refuse_number(const char *text, const char *advice)
{
    bool quoted = *text == '"';
    size_t length = strcspn(text + quoted, quoted ? "\"" : ",;\t ");
    refuse("\"%.*s\" %s", length < 60 ? (int)length : 60, text + quoted, advice);
}

/* Takes 1024 and 1024.0. In 1.000 the point may separate thousands, and 1.02E+03 was rounded. */
static const char *read_number(const char *text, int64_t *value)
{
    if (!starts_number(text))
        refuse_number(text, "is no integer; a line holds an op and then its shape, with "
                            "no index or other column");
    const char *start = text + strspn(text, "\" ([{");
    const char *digits = start + (*start == '-' || *start == '+');
    char *end = NULL;
    errno = 0;
    *value = strtoll(start, &end, 10);
    if (errno == ERANGE)
        refuse_number(text, "does not fit in 64 bits");
    if (digits[0] == '0' && isdigit((unsigned char)digits[1]))
        refuse_number(text, "starts with a zero; write no thousands separator");
    if (digits[0] == '0' && digits[1] == 'x')
        refuse_number(text, "may be hexadecimal; write decimal integers between commas");
    bool starts_range = strncmp(end, "..", 2) == 0;
    if (*end == '.' && !starts_range && strspn(end + 1, "0123456789") != 3)
        end += 1 + strspn(end + 1, "0");
    bool is_quoted = *text == '"' && !strchr("([{", text[1]);
    bool splits_quotes = is_quoted && (*end == ',' || (*end == ' ' && starts_number(end)));
    bool ends_well = !*end || starts_range || strchr(",;\t #xX\")]}", *end) ||
                     strncmp(end, TIMES_SIGN, strlen(TIMES_SIGN)) == 0;
    if (splits_quotes || !ends_well)
        refuse_number(text, "is no plain integer; write every digit, with no thousands "
                            "separator, fraction or unit");
    return end;
}

static bool starts_calls(const char *text)
{
    return strncasecmp(text + (*text == '"'), "calls=", strlen("calls=")) == 0;
}

static void read_calls(const char *text, shape_line *out)
{
    text = read_number(strchr(text, '=') + 1, &out->calls);
    if (out->calls < 1 || !is_at_end(skip_gap(text, true, &(gap){0})))
        refuse("calls=N must end the line, with N at least 1");
}

static const char *read_range(const char *text, shape_line *out)
{
    if (out->rank == KPICK_MAX_RANK)
        refuse("past the limit of %d integers", KPICK_MAX_RANK);
    int64_t *first = &out->shape[out->rank], *last = &out->last[out->rank++];
    text = read_number(text, first);
    *last = *first;
    if (strncmp(text, "..", 2) != 0)
        return text;
    text = read_number(text + 2, last);
    if (*first < 0 || *last < *first)
        refuse("a range goes up from 0 or more, such as 1..512");
    out->is_range |= *last > *first;
    return text;
}

/* Gives the rest of the line. */
static const char *read_numbers(const char *text, shape_line *out)
{
    gap between;
    for (char separator = 0;; separator = between.kind) {
        text = skip_gap(read_range(text, out), true, &between);
        if (is_at_end(text) && between.kind == 'x')
            refuse("no integer follows the x");
        if (is_at_end(text) || starts_calls(text))
            return text;
        if (between.marks > 1)
            refuse("the field after integer %zu is empty", out->rank);
        if (separator && between.kind != separator && starts_number(text))
            refuse("two kinds of separator lie between the integers; use one, and no thousands "
                   "separator or decimal comma");
    }
}

void shape_line_parse(const char *text, shape_line *out)
{
    out->word_count = out->rank = 0;
    out->is_range = false;
    out->calls = 1;
    gap between;
    text = skip_gap(text[strspn(text, " \t")] == '#' ? "" : text, false, &between);
    out->empty_fields = between.marks ? between.marks : between.tabs;
    while (!is_at_end(text) && !(out->word_count == 1 && starts_calls(text)) &&
           (!starts_number(text) || (!out->word_count && starts_op_like_a_number(text)))) {
        out->word_count += out->word_count < LENGTH_OF(out->words);
        text = skip_gap(read_word(text, out->words[out->word_count - 1]), false, &between);
    }
    if (!is_at_end(text) && !starts_calls(text)) {
        if (out->word_count > 1)
            refuse_number(out->words[1], "is no integer; a line holds an op and then its shape");
        if (out->word_count == 1 && between.marks > 1)
            refuse("the field after the op is empty");
        text = read_numbers(text, out);
    }
    if (starts_calls(text))
        read_calls(text, out);
}

void read_shape(const option_spec *option, const char *text)
{
    shape_line *line = option->field;
    shape_line_parse(text, line);
    if (line->word_count || line->empty_fields || !line->rank || line->is_range)
        refuse("expected integers, such as 64,3072,768");
}
