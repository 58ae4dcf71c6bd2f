/* What the commands that read an evidence file share. */
#ifndef KPICK_CLI_EVIDENCE_OPERAND_H
#define KPICK_CLI_EVIDENCE_OPERAND_H

#include <jansson.h>

#include "cli/evidence/file.h"

/* Complains and gives false unless there is just one operand, and it opens. */
bool evidence_open_operand(char **operands, evidence_file *out);

typedef struct {
    char text[1024];
} title_string;

/* "sgemm {64, 768, 768}", and a stress test's arch and run. */
title_string decision_title(const evidence_decision *decision);

/* NULL for EVIDENCE_NO_IMPL. */
const char *decision_impl_name(const evidence_decision *decision, uint32_t impl);

/* A prediction has no verdict, and is not undecided either: it gives "predicted". */
const char *decision_verdict_word(const evidence_decision *decision);

/* {op, shape, label, winner, verdict, source}, and any prediction; NULL for lack of memory. */
json_t *decision_heading_json(const evidence_decision *decision);

#endif
