#include "support/line_reader.h"

#include <errno.h>
#include <string.h>

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

/* Turns CRLF and CR into LF. */
static int next_character(line_reader *in)
{
    int character = getc_unlocked(in->file);
    if (in->after_return && character == '\n')
        character = getc_unlocked(in->file);
    in->after_return = character == '\r';
    return character == '\r' ? '\n' : character;
}

kpick_status line_reader_open(line_reader *in)
{
    in->file = fopen(in->path, "re");
    if (!in->file)
        return error_set(KPICK_ERROR_NOT_FOUND, "%.1000s: %s", in->path, strerror(errno));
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
                               "a zero byte, as in UTF-16; save the file as CSV text, in UTF-8");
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
