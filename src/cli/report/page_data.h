/* The page's JSON. Each function gives a new value, or NULL for lack of memory. Text that repeats
 * is given as a number: its place among the keys of `words`, an object that grows. */
#ifndef KPICK_CLI_REPORT_PAGE_DATA_H
#define KPICK_CLI_REPORT_PAGE_DATA_H

#include <jansson.h>

#include "cli/report/selection.h"

/* What the overview needs of every decision. */
json_t *page_index_entry(const chosen_decision *chosen, json_t *words);

/* What is parsed only when the reader picks the decision. */
json_t *page_detail(const evidence_decision *decision, json_t *words);

json_t *page_crossovers(const selection *from);

json_t *page_file(const evidence_file *file, const char *path);

json_t *page_word_list(json_t *words);

#endif
