/* A decision as an evidence file holds it. You own each result; NULL is a lack of memory. */
#ifndef KPICK_EVIDENCE_DECISION_JSON_H
#define KPICK_EVIDENCE_DECISION_JSON_H

#include <jansson.h>

#include <kpick/evidence.h>

json_t *decision_json(const kpick_decision *decision);

/* Its parts. */
json_t *shape_json(const int64_t *shape, size_t rank);
json_t *impl_json(const kpick_impl_evidence *seen);
json_t *warning_json(const kpick_warning *warning);
json_t *warnings_json(const kpick_decision *decision);
json_t *validity_json(const kpick_validity *validity);

/* A whole number as an integer, and null for what is no number. Every bit survives. */
json_t *exact_json(double number);

/* Takes the item. Gives the list, or frees it and gives NULL if either is NULL. */
json_t *list_with(json_t *list, json_t *item);

/* The same for an object and all the fields of another. */
json_t *object_with(json_t *object, json_t *fields);

#endif
