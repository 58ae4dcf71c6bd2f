/* Sorts decisions into ops, and gathers the sentences of each. */
#include "evidence/crossovers/crossovers.h"

#include <stdlib.h>
#include <string.h>

#include "evidence/crossovers/sentence.h"
#include "evidence/crossovers/shortlist.h"
#include "support/json.h"

typedef struct {
    const evidence_decision *decision;
    size_t order;
} entry;

/* One op on one device. */
typedef struct {
    const evidence_decision **decisions;
    size_t count;
    double time_ns;
    bool has_namesake;
} group;

static int compare_ops(const evidence_decision *a, const evidence_decision *b)
{
    int order = strcmp(a->op, b->op);
    order = order ? order : strcmp(a->arch, b->arch);
    order = order ? order : strcmp(a->device, b->device);
    return order ? order : (int)a->rank - (int)b->rank;
}

static int compare_shapes(const evidence_decision *a, const evidence_decision *b)
{
    int order = compare_ops(a, b);
    return order ? order : memcmp(a->shape, b->shape, a->rank * sizeof *a->shape);
}

/* The decision that stands for a shape comes first. */
static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    int order = compare_shapes(a->decision, b->decision);
    order = order ? order
                  : (a->decision->source == KPICK_SOURCE_PREDICTED) -
                        (b->decision->source == KPICK_SOURCE_PREDICTED);
    return order ? order : (a->order < b->order) - (a->order > b->order);
}

static int compare_groups(const void *first, const void *second)
{
    const group *a = first, *b = second;
    return a->time_ns != b->time_ns ? (a->time_ns < b->time_ns ? 1 : -1)
                                    : compare_ops(*a->decisions, *b->decisions);
}

/* Gives the number of groups, whose decisions lie in `kept`. */
static size_t form_groups(const entry *sorted, size_t count, const evidence_decision **kept,
                          group *groups)
{
    size_t formed = 0;
    for (size_t i = 0; i < count; i++) {
        const evidence_decision *each = sorted[i].decision,
                                *before = i ? sorted[i - 1].decision : NULL;
        if (before && compare_shapes(before, each) == 0)
            continue;
        if (!before || compare_ops(before, each) != 0) {
            groups[formed++].decisions = kept;
            if (before && strcmp(before->op, each->op) == 0)
                groups[formed - 2].has_namesake = groups[formed - 1].has_namesake = true;
        }
        *kept++ = each;
        groups[formed - 1].count++;
        groups[formed - 1].time_ns += decision_time_ns(each);
    }
    qsort(groups, formed, sizeof *groups, compare_groups);
    return formed;
}

static bool add_sentences(json_t **list, const group *op)
{
    survey from;
    shortlist best;
    bool has_memory = survey_open(op->decisions, op->count, &from) && shortlist_make(&from, &best);
    for (size_t i = 0; has_memory && i < best.count; i++)
        *list = list_with(*list, sentence_json(&from, &best.lines[i], op->has_namesake));
    survey_close(&from);
    return has_memory;
}

json_t *crossovers_find(const evidence_decision *const *decisions, size_t count)
{
    entry *entries = calloc(count + 1, sizeof *entries);
    const evidence_decision **kept = calloc(count + 1, sizeof(evidence_decision *));
    group *groups = calloc(count + 1, sizeof *groups);
    json_t *list = json_array();
    bool has_memory = entries && kept && groups;
    if (has_memory) {
        size_t taken = 0;
        for (size_t i = 0; i < count; i++)
            if (survey_takes(decisions[i]))
                entries[taken++] = (entry){decisions[i], i};
        qsort(entries, taken, sizeof *entries, compare_entries);
        size_t formed = form_groups(entries, taken, kept, groups);
        for (size_t i = 0; i < formed && has_memory; i++)
            has_memory = add_sentences(&list, &groups[i]);
    }
    free(entries);
    free(kept);
    free(groups);
    if (has_memory)
        return list;
    json_decref(list);
    return NULL;
}
