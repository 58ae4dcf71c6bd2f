/* What `kpick cache` was asked to do, and its actions. */
#ifndef KPICK_CLI_CACHE_REQUEST_H
#define KPICK_CLI_CACHE_REQUEST_H

#include "cli/base/command.h"

typedef struct {
    const char *path;
    bool is_default_path; /* which need not exist yet */
    const char *op;       /* NULL: any */
    bool other_devices;
    bool dry_run;
    bool json;
    char **sources; /* ends with NULL */
} cache_request;

exit_status list_cache(const cache_request *request);
exit_status merge_caches(const cache_request *request);
exit_status prune_cache(const cache_request *request);
exit_status clear_cache(const cache_request *request);

#endif
