/* Answers a key from the lines that an index gave for it. */
#ifndef KPICK_CACHE_LOOKUP_H
#define KPICK_CACHE_LOOKUP_H

#include "cache/index.h"
#include "cache/key.h"

/* As cache_find, from one line. Else KPICK_ERROR_NOT_FOUND or KPICK_ERROR_NO_MEMORY, and then
 * nothing has changed. */
kpick_status lookup_outcome(text_span line, cache_decision *decision);

/* As cache_find_kin, from lines as index_join_shape gives them. */
bool lookup_kin(text_span lines, cache_decision *decision);

/* As cache_find_model, from one line, with the same errors. */
kpick_status lookup_model(text_span line, const cache_decision *key, cache_model *out);

/* How the key differs from that of the nearest of these lines, which are as index_join_shape gives
 * them. "" if none has its op and shape. */
key_difference lookup_explain_miss(text_span lines, const cache_decision *key);

#endif
