#include "cli/report/page.h"

#include "cli/base/output.h"
#include "cli/report/page_data.h"
#include "cli/report/template.h"
#include "support/error.h"

static const char NARROW[] = "choose fewer with --op, or name fewer files";

/* With no '<', nothing can end the script element or open a comment in it. */
static int put_without_markup(const char *text, size_t length, void *stream)
{
    for (const char *end = text + length; text < end; text++)
        if ((*text == '<' ? fputs("\\u003c", stream) : putc_unlocked(*text, stream)) == EOF)
            return -1;
    return 0;
}

/* Takes the value. */
static kpick_status put_json(FILE *stream, const char *before, json_t *value, const char *after)
{
    size_t style = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6);
    bool written = fputs(before, stream) != EOF &&
                   json_dump_callback(value, put_without_markup, stream, style) == 0 &&
                   fputs(after, stream) != EOF;
    json_decref(value);
    if (!written)
        return error_no_memory("writing the page");
    if (ftell(stream) > PAGE_MAX_BYTES)
        return error_set(KPICK_ERROR_LIMIT, "the decisions would make a page of over %d MiB; %s",
                         PAGE_MAX_BYTES >> 20, NARROW);
    return KPICK_OK;
}

static kpick_status put_details(FILE *stream, const selection *from, json_t *words)
{
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < from->count && status == KPICK_OK; i++) {
        fprintf(stream, "<script type=\"application/json\" id=\"detail-%zu\">", i);
        status = put_json(stream, "", page_detail(from->chosen[i].decision, words), "</script>\n");
    }
    return status;
}

static kpick_status put_index(FILE *stream, const selection *from, json_t *words)
{
    kpick_status status = KPICK_OK;
    fputs("<script type=\"application/json\" id=\"index\">{\"decisions\":[", stream);
    for (size_t i = 0; i < from->count && status == KPICK_OK; i++)
        status = put_json(stream, i ? ",\n" : "\n", page_index_entry(&from->chosen[i], words), "");
    fputs("],\"files\":[", stream);
    for (size_t i = 0; i < from->file_count && status == KPICK_OK; i++)
        status = put_json(stream, i ? ",\n" : "\n", page_file(&from->files[i], from->paths[i]), "");
    status = status ? status : put_json(stream, "],\"crossovers\":", page_crossovers(from), "");
    return status ? status : put_json(stream, ",\"words\":", page_word_list(words), "}</script>\n");
}

kpick_status page_write(FILE *stream, const selection *from)
{
    if (from->count > PAGE_MAX_DECISIONS)
        return error_set(KPICK_ERROR_LIMIT, "%zu decisions are over a page's limit of %d; %s",
                         from->count, PAGE_MAX_DECISIONS, NARROW);
    json_t *words = json_object();
    fputs((const char *)page_before_data, stream);
    kpick_status status = put_details(stream, from, words);
    status = status ? status : put_index(stream, from, words);
    fputs((const char *)page_after_data, stream);
    json_decref(words);
    return status;
}
