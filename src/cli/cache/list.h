/* kpick cache list */
#ifndef KPICK_CLI_CACHE_LIST_H
#define KPICK_CLI_CACHE_LIST_H

#include "cli/base/base.h"

/* `op` may be NULL. */
void list_cache(const char *path, bool may_be_missing, const char *op);

#endif
