#include "cli/report/report.h"

/* Past these a browser crawls. */
enum { MAX_DECISIONS = 100000, MAX_BYTES = 256 << 20 };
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
static void put_json(FILE *stream, const char *before, json_t *value, const char *after)
{
    size_t style = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6);
    if (fputs(before, stream) == EOF ||
        json_dump_callback(value, put_without_markup, stream, style) != 0 ||
        fputs(after, stream) == EOF)
        refuse("there is not enough memory for the page");
    json_decref(value);
    if (ftell(stream) > MAX_BYTES)
        refuse("the decisions would make a page of over %d MiB; %s", MAX_BYTES >> 20, NARROW);
}

void write_page(FILE *stream)
{
    if (chosen.count > MAX_DECISIONS)
        refuse("%zu decisions are over a page's limit of %d; %s", chosen.count, MAX_DECISIONS,
               NARROW);
    fputs((const char *)page_before_data, stream);
    for (size_t i = 0; i < chosen.count; i++) {
        fprintf(stream, "<script type=\"application/json\" id=\"detail-%zu\">", i);
        put_json(stream, "", page_detail(chosen.decisions[i]), "</script>\n");
    }
    fputs("<script type=\"application/json\" id=\"index\">{\"decisions\":[", stream);
    for (size_t i = 0; i < chosen.count; i++)
        put_json(stream, i ? ",\n" : "\n", page_index_entry(chosen.decisions[i], chosen.origins[i]),
                 "");
    fputs("],\"files\":[", stream);
    for (size_t i = 0; i < chosen.file_count; i++)
        put_json(stream, i ? ",\n" : "\n", page_file(&chosen.files[i], chosen.paths[i]), "");
    put_json(stream, "],\"crossovers\":", crossovers_find(chosen.decisions, chosen.count), "");
    put_json(stream, ",\"words\":", page_word_list(), "}</script>\n");
    fputs((const char *)page_after_data, stream);
}
