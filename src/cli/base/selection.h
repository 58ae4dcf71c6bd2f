/* Evidence files, and the decisions chosen from them. */
#ifndef KPICK_CLI_BASE_SELECTION_H
#define KPICK_CLI_BASE_SELECTION_H

#include "cli/base/base.h"
#include "evidence/reader.h"

extern struct selection {
    /* What the options ask for. NULL, or a rank of 0, keeps all. */
    const char *op, *label;
    shape_line shape;

    char *const *paths;
    evidence_file *files;
    size_t file_count;
    const evidence_decision **decisions;
    size_t *origins; /* each one's file */
    size_t count;
} chosen;

#define SELECTION_OPTIONS                                                                          \
    {"--op", "NAME", "only this op's decisions", &chosen.op, .read = read_text},                   \
    {                                                                                              \
        "--shape", "M,N,...", "only those for this shape", &chosen.shape, .read = read_shape       \
    }

/* Each refuses an option that matches nothing, and lists what it could match. */
void choose_from_files(char *const *paths);
void choose_from_one_file(char *const *operands);

/* "sgemm {64, 768, 768}", and a stress test's arch and run. */
#define TITLE_OF(decision)                                                                         \
    TEXT("%s%s", case_key_for((decision)->op, (decision)->shape, (decision)->rank).text,           \
         (decision)->label ? TEXT(" (%.32s, %.255s)", (decision)->arch, (decision)->label) : "")

#endif
