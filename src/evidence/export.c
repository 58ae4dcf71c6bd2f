/* The evidence of a context or a suite, as text or in a file. */
#include <stdlib.h>

#include "evidence/decision_json.h"
#include "evidence/document.h"
#include "evidence/shares.h"
#include "evidence/snapshot.h"
#include "suite/suite.h"

/* One of the two. */
typedef struct {
    kpick_context *context;
    const kpick_suite *suite;
} evidence_source;

kpick_status kpick_suite_decision_get(const kpick_suite *suite, size_t index, kpick_decision **out)
{
    if (out)
        *out = NULL;
    if (!suite)
        return error_null(__func__, "suite");
    if (index >= suite->case_count)
        return error_set(KPICK_ERROR_NOT_FOUND, "there is no case %zu; the suite has %zu", index,
                         suite->case_count);
    return snapshot_get(__func__, &suite->cases[index]->desc, out);
}

/* Shapes that share a decision give one entry, under their bucket, which its times are for. */
static kpick_status add_shapes(kpick_op *op, void *document)
{
    kpick_status status = KPICK_OK;
    for (size_t i = 0, count = kpick_op_shape_count(op); i < count && status == KPICK_OK; i++) {
        kpick_decision *decision;
        status = kpick_decision_get(op, kpick_op_shape(op, i), &decision);
        if (status == KPICK_OK && ((const snapshot *)decision)->is_example) {
            decision->shape = decision->bucket;
            document_add(document, decision_json(decision));
        }
        kpick_decision_destroy(decision);
    }
    return status;
}

static kpick_status add_cases(const kpick_suite *suite, evidence_document *document, json_t *times)
{
    for (size_t i = 0; i < suite->case_count; i++) {
        const kpick_case *desc = &suite->cases[i]->desc;
        kpick_decision *decision;
        kpick_status status = kpick_suite_decision_get(suite, i, &decision);
        if (status == KPICK_ERROR_NOT_FOUND)
            continue;
        if (status != KPICK_OK)
            return status;
        document_add(document, decision_json(decision));
        bool added = shares_add(times, decision->op, desc->calls, decision->shape_estimate_ns);
        kpick_decision_destroy(decision);
        if (!added)
            return error_no_memory("writing the evidence");
    }
    return KPICK_OK;
}

static kpick_status write_evidence(evidence_source source, FILE *stream, const char *name)
{
    evidence_document document = document_start(stream, name);
    json_t *times = json_object();
    kpick_status status = document.error ? KPICK_OK
                          : source.suite ? add_cases(source.suite, &document, times)
                                         : context_visit_ops(source.context, add_shapes, &document);
    /* Without its last fields the document stays unfinished, and no reader takes it for whole. */
    json_t *fields = status != KPICK_OK ? NULL
                     : source.suite     ? json_pack("{so}", "shares", shares_json(times))
                                        : json_object();
    json_decref(times);
    return document_finish(&document, fields);
}

static kpick_status export_text(const char *function, const char *missing, evidence_source source,
                                char **text, size_t *size)
{
    if (text)
        *text = NULL;
    if (missing || !text || !size)
        return error_null(function, missing ? missing : text ? "size" : "text");
    kpick_status status = write_evidence(source, open_memstream(text, size), "the text");
    if (status == KPICK_OK && !*text)
        status = error_no_memory("writing the evidence");
    if (status != KPICK_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

kpick_status kpick_evidence_export(kpick_context *context, char **text, size_t *size)
{
    return export_text(__func__, context ? NULL : "context", (evidence_source){.context = context},
                       text, size);
}

kpick_status kpick_suite_evidence_export(const kpick_suite *suite, char **text, size_t *size)
{
    return export_text(__func__, suite ? NULL : "suite", (evidence_source){.suite = suite}, text,
                       size);
}

kpick_status kpick_evidence_save(kpick_context *context, const char *path)
{
    if (!context || !path)
        return error_null(__func__, context ? "path" : "context");
    return write_evidence((evidence_source){.context = context}, fopen(path, "we"), path);
}

kpick_status kpick_suite_evidence_save(const kpick_suite *suite, const char *path)
{
    if (!suite || !path)
        return error_null(__func__, suite ? "path" : "suite");
    return write_evidence((evidence_source){.suite = suite}, fopen(path, "we"), path);
}
