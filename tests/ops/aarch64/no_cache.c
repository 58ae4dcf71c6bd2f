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

bool cache_find_kin(cache *store, cache_decision *decision)
{
    return cache_find(store, decision);
}

bool cache_refresh(cache *store)
{
    (void)store;
    return false;
}

void cache_visit_rejections(cache *store, const cache_decision *key,
                            void (*visit)(const cache_decision *found, void *user), void *user)
{
    (void)store, (void)key, (void)visit, (void)user;
}

void cache_put(cache *store, const cache_decision *decision)
{
    (void)store;
    (void)decision;
}

void cache_put_model(cache *store, const cache_decision *key, const cache_model *learned)
{
    (void)store, (void)key, (void)learned;
}

bool cache_find_model(cache *store, const cache_decision *key, cache_model *out)
{
    (void)store, (void)key;
    *out = (cache_model){0};
    return false;
}

void cache_visit_decisions(cache *store, const cache_decision *key, size_t most,
                           void (*visit)(const cache_decision *found, void *user), void *user)
{
    (void)store, (void)key, (void)most, (void)visit, (void)user;
}

bool cache_may_have_shape(cache *store, const char *op, const int64_t *shape, size_t rank)
{
    (void)store, (void)op, (void)shape, (void)rank;
    return false;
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
