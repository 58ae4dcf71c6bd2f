/* A cache's entries as kpick_cache_list gives them. */
#ifndef KPICK_CACHE_LISTING_H
#define KPICK_CACHE_LISTING_H

#include "cache/index.h"

/* False for lack of memory. */
bool listing_visit(const cache_index *index,
                   void (*visit)(const char *kind, const char *json, void *user), void *user);

#endif
