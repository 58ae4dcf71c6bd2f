/* Writes an evidence file a decision at a time, so that a large one is never all in memory. */
#ifndef KPICK_EVIDENCE_DOCUMENT_H
#define KPICK_EVIDENCE_DOCUMENT_H

#include <jansson.h>
#include <stdio.h>

#include <kpick/kpick.h>

/* After a failure the other steps do nothing, and document_finish reports it. */
typedef struct {
    FILE *stream;
    const char *name; /* for messages */
    size_t decisions;
    int error; /* an errno value */
} evidence_document;

/* Takes the stream, which is NULL with errno set if it could not be opened. */
evidence_document document_start(FILE *stream, const char *name);

/* Takes what decision_json gave, even NULL. */
void document_add(evidence_document *document, json_t *decision);

/* The same as one line of text; NULL is a lack of memory. */
void document_add_line(evidence_document *document, const char *line);

/* Takes an object of further top-level fields, even NULL, and closes the stream. */
kpick_status document_finish(evidence_document *document, json_t *fields);

#endif
