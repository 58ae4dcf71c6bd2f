/* Stands in for the cache and its calibrations, which need Jansson. It remembers nothing. */
#include "cache/cache.h"
#include "cache/calibration_file.h"

kpick_status cache_open(const char *path, const logger *log, cache **out)
{
    (void)path;
    (void)log;
    *out = NULL;
    return KPICK_OK;
}

kpick_status cache_add_shipped(cache *store, const char *path)
{
    (void)store;
    (void)path;
    return KPICK_ERROR_ABSENT;
}

kpick_status cache_import(cache *store, const char *text, size_t size)
{
    (void)store;
    (void)text;
    (void)size;
    return KPICK_ERROR_ABSENT;
}

kpick_status cache_export(cache *store, char **text, size_t *size)
{
    (void)store;
    *text = NULL;
    *size = 0;
    return KPICK_ERROR_ABSENT;
}

void cache_close(cache *store)
{
    (void)store;
}

bool cache_find(cache *store, cache_decision *decision)
{
    (void)store;
    (void)decision;
    return false;
}

void cache_put(cache *store, const cache_decision *decision)
{
    (void)store;
    (void)decision;
}

const char *cache_file_path(const cache *store)
{
    (void)store;
    return NULL;
}

void calibration_file_load(const char *cache_path, calibration_taker *take, void *user)
{
    (void)cache_path;
    (void)take;
    (void)user;
}
