#include "support/line_reader.h"

#include <errno.h>
#include <string.h>

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

static int next_utf16_unit(line_reader *in)
{
    int first = getc_unlocked(in->file);
    if (first == EOF)
        return EOF;
    int second = getc_unlocked(in->file);
    if (second == EOF)
        return '?';
    return in->encoding == TEXT_UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* The next byte of the text as UTF-8. */
static int next_byte(line_reader *in)
{
    if (in->encoding == TEXT_BYTES)
        return getc_unlocked(in->file);
    if (in->decoded_count > 0)
        return (unsigned char)in->decoded[--in->decoded_count];
    int character = next_utf16_unit(in);
    if (character >= 0xD800 && character < 0xDC00) {
        int low = next_utf16_unit(in);
        if (low < 0xDC00 || low > 0xDFFF)
            return '?';
        character = 0x10000 + ((character - 0xD800) << 10) + (low - 0xDC00);
    }
    if (character < 0x80)
        return character;
    static const int lead_bits[] = {0, 0xC0, 0xE0, 0xF0};
    size_t following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    for (; in->decoded_count < following; character >>= 6)
        in->decoded[in->decoded_count++] = (char)(0x80 | (character & 0x3F));
    return lead_bits[following] | character;
}

/* Turns CRLF and CR into LF. */
static int next_character(line_reader *in)
{
    int character = next_byte(in);
    if (in->after_return && character == '\n')
        character = next_byte(in);
    in->after_return = character == '\r';
    return character == '\r' ? '\n' : character;
}

static void detect_utf16(line_reader *in)
{
    int first = getc(in->file);
    if (first != 0xFF && first != 0xFE) {
        if (first != EOF)
            ungetc(first, in->file);
        return;
    }
    int second = getc(in->file);
    if (first + second == 0xFF + 0xFE)
        in->encoding = first == 0xFF ? TEXT_UTF16_LITTLE : TEXT_UTF16_BIG;
}

kpick_status line_reader_open(line_reader *in)
{
    in->file = fopen(in->path, "re");
    if (!in->file)
        return error_set(KPICK_ERROR_NOT_FOUND, "%.1000s: %s", in->path, strerror(errno));
    detect_utf16(in);
    return KPICK_OK;
}

void line_reader_close(line_reader *in)
{
    fclose(in->file);
}

kpick_status line_reader_next(line_reader *in)
{
    in->line_number = in->lines_ended + 1;
    bool quoted = false, may_quote = true, in_comment = false, marked = false;
    size_t length = 0;
    int character;
    while ((character = next_character(in)) != EOF) {
        in->lines_ended += character == '\n';
        if (character == '\n' && !quoted)
            break;
        if (character == '\0')
            return refuse_line(in, KPICK_ERROR_INVALID, "%s",
                               "a zero byte; save the file as CSV text, in UTF-8");
        if (length == MAX_LINE_BYTES)
            return refuse_line(in, KPICK_ERROR_LIMIT, "%s past the limit of %d bytes",
                               quoted ? "a quote is still open" : "the line goes", MAX_LINE_BYTES);
        in->line[length++] = (char)character;
        in_comment |= in->has_comments && !quoted && character == '#';
        if (character == '"' && may_quote && !in_comment)
            quoted = !quoted;
        else if (!quoted && character != ' ')
            may_quote = strchr(",;\t|", character) != NULL;
        /* On any line, since files get joined end to end. */
        if (!marked && length == strlen(UTF8_MARK) && memcmp(in->line, UTF8_MARK, length) == 0) {
            length = 0;
            marked = may_quote = true;
        }
    }
    in->line[length] = '\0';
    in->at_end = character == EOF;
    if (ferror(in->file))
        return error_set(KPICK_ERROR_INVALID, "%.1000s: %s", in->path, strerror(errno));
    if (quoted)
        return refuse_line(in, KPICK_ERROR_INVALID, "%s", "a quote is never closed");
    if (in->line_number > in->max_lines && (length > 0 || !in->at_end))
        return refuse_line(in, KPICK_ERROR_LIMIT, "past the limit of %zu lines", in->max_lines);
    return KPICK_OK;
}
