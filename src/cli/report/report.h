/* What kpick report writes of the chosen decisions, each to a stream in memory. */
#ifndef KPICK_CLI_REPORT_REPORT_H
#define KPICK_CLI_REPORT_REPORT_H

#include "cli/base/selection.h"

/* ---- page.c: the template, around the evidence as JSON that page/model.js reads ---- */

void write_page(FILE *stream);

/* The files of page/, which `embed` joins at build time. Each ends with a zero. */
extern const unsigned char page_before_data[], page_after_data[];

/* ---- page_data.c. Text that repeats is given as its place in page_word_list. ---- */

/* What the overview needs of every decision. */
json_t *page_index_entry(const evidence_decision *decision, size_t file);

/* What is parsed only when the reader picks the decision. */
json_t *page_detail(const evidence_decision *decision);
json_t *page_file(const evidence_file *file, const char *path);
json_t *page_word_list(void);

/* ---- chrome_trace.c ---- */

/* Those of the decisions that have samples. */
size_t count_races(void);
void write_chrome_trace(FILE *stream);

static inline const char *sample_quality_word(kpick_sample_quality quality)
{
    static const char *const words[] = {
        [KPICK_SAMPLE_UNCHECKED] = "unchecked",
        [KPICK_SAMPLE_CLEAN] = "clean",
        [KPICK_SAMPLE_STALLED] = "stalled",
        [KPICK_SAMPLE_IMPOSSIBLE] = "impossible",
    };
    return words[quality];
}

#endif
