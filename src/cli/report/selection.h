/* The evidence files of a report, and the decisions chosen from them. */
#ifndef KPICK_CLI_REPORT_SELECTION_H
#define KPICK_CLI_REPORT_SELECTION_H

#include "cli/base/shape_line.h"
#include "cli/evidence/file.h"

/* NULL, or a rank of 0, keeps all. */
typedef struct {
    const char *op;
    shape_line shape;
    const char *label;
} report_filter;

typedef struct {
    const evidence_decision *decision;
    size_t file;
} chosen_decision;

typedef struct {
    char *const *paths;
    evidence_file *files;
    size_t file_count;
    chosen_decision *chosen;
    size_t count;
} selection;

/* `paths` ends with NULL. Fails if a filter matches nothing, and then lists what it could match.
 * Close the selection either way. */
kpick_status selection_open(char *const *paths, const report_filter *filter, selection *out);
void selection_close(selection *self);

#endif
