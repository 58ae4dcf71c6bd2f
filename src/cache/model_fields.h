/* The fields that only a model's line has, to JSON and back. */
#ifndef KPICK_CACHE_MODEL_FIELDS_H
#define KPICK_CACHE_MODEL_FIELDS_H

#include "cache/entry.h"
#include "support/json.h"

/* Fills in the model of an entry whose key has been read. */
entry_kind model_fields_read(const json_t *fields, parsed_entry *entry);

/* You own what these give, and NULL is a lack of memory. */
json_t *model_impls_json(const cache_decision *key);
json_t *model_settings_json(const cache_model *learned);
json_t *model_costs_json(const cache_model *learned, size_t rank);

#endif
