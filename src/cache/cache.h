/* Decisions, models and searches on disk. A cache never stops dispatch: trouble with its file goes
 * to the log, and what is sound is used. Every function is thread safe, and safe in a forked child.
 */
#ifndef KPICK_CACHE_CACHE_H
#define KPICK_CACHE_CACHE_H

#include <kpick/kpick.h>

#include "cache/search_log.h"
#include "support/log.h"

typedef struct cache cache;

typedef struct {
    const char *name;
    const char *version; /* "" for none */
    /* The outcome, which is no part of the key. */
    kpick_impl_state state;
    uint32_t place; /* in the ranking; the winner's is 0 */
    uint32_t samples;
    double estimate_ns;
    /* Why it failed or was rejected; may be NULL. cache_find gives a copy for the caller to free.
     */
    char *why;
} cache_impl;

typedef struct {
    const char *op;
    const int64_t *shape;
    size_t rank;
    const char *device; /* its identity, such as cpu_identity() */
    const char *clock;
    const char *tag;   /* "" for none */
    bool is_bucket;    /* the shape stands for a bucket */
    const char *check; /* the reference and tolerances that impls passed; NULL or "" for none */
    cache_impl *impls; /* those that support the shape, in any order */
    size_t impl_count;
    kpick_verdict verdict; /* the key holds only whether it is provisional */
    /* "OBJECTS-BUILDS", digests of the code of the impls; no part of the key. May be NULL. */
    const char *build;
    /* Set by a find. */
    bool was_checked;
    uint64_t stored_build; /* see cache_build_bits */
    const char *change;    /* if not NULL, what has changed since, so that it is only a guess */
    bool is_partial;       /* some impl was never measured, so that it is only a guess too */
} cache_decision;

/* The two digests of its `build`, with that of the objects above; 0 without one. */
uint64_t cache_build_bits(const cache_decision *decision);

/* The same impls in another object, such as the bundled ops in the command, cannot be compared. */
static inline bool cache_is_rebuilt(uint64_t was, uint64_t now)
{
    return was >> 32 == now >> 32 && was != now;
}

/* Loads the file, which need not exist yet; with a NULL path, decisions stay in memory. Fails only
 * for lack of memory. The log must outlive the cache, and is never written to under a lock. */
kpick_status cache_open(const char *path, const logger *log, cache **out);

/* Loads a file that is never written or locked, and answers only where nothing else does. Fails
 * only for lack of memory. */
kpick_status cache_add_shipped(cache *store, const char *path);

/* As kpick_cache_import and kpick_cache_export. An import replaces entries with the same key. */
kpick_status cache_import(cache *store, const char *text, size_t size);
kpick_status cache_export(cache *store, char **text, size_t *size);

/* The writable file; NULL if there is none, or the path is no cache. Accepts NULL. */
const char *cache_file_path(const cache *store);

/* Accepts NULL. */
void cache_close(cache *store);

/* Given the key's fields, fills in the verdict and each impl's outcome: exactly one is the winner.
 * Touches no file. A miss changes nothing, and logs at debug level which field differed. A lack
 * of memory is a miss, with a warning. */
bool cache_find(cache *store, cache_decision *decision);

/* The same from the nearest entry that differs from the key at most in its check, its count of
 * cores and its finality. One that was checked holds for a key with no check. */
bool cache_find_kin(cache *store, cache_decision *decision);

/* Takes in what other processes have added to the file. Gives whether there were new keys. */
bool cache_refresh(cache *store);

/* Remembers a decision in place of any with its key, and writes it to the file at once. */
void cache_put(cache *store, const cache_decision *decision);

enum { CACHE_MAX_COSTS = 4096, CACHE_MAX_SETTINGS = 64 };

/* One thing that an op's model knows: what an impl cost on a shape. */
typedef struct {
    int64_t shape[KPICK_MAX_RANK];
    uint32_t impl;  /* among the key's impls, in the order that the caller gave them */
    double cost_ns; /* stored in picoseconds, and as 1 at least */
    double noise;   /* the variance of its logarithm; stored in millionths */
} cache_cost;

typedef struct {
    cache_cost *costs;
    size_t cost_count;
    double *settings; /* of the fit; stored in millionths */
    size_t setting_count;
} cache_model;

/* As cache_put. The key has all of the op's impls; its shape and verdict are not read. A model that
 * is past a limit, or has a negative number or NaN, costs a warning and is not stored. */
void cache_put_model(cache *store, const cache_decision *key, const cache_model *learned);

/* False on a miss or for lack of memory, and *out is then empty. The caller frees both arrays.
 * Touches no file. */
bool cache_find_model(cache *store, const cache_decision *key, cache_model *out);

/* Visits up to `most` decisions that are the key's kin, but for their shapes and impls. Which, and
 * in what order, is pseudo-random, and depends only on the set of entries. No lock is held during a
 * visit. `found` lasts for the visit, and has its impls in order of name. Those that do not fit in
 * memory are left out. */
void cache_visit_decisions(cache *store, const cache_decision *key, size_t most,
                           void (*visit)(const cache_decision *found, void *user), void *user);

/* The same for all of those that reject an impl, whatever their clocks, tags and buckets. */
void cache_visit_rejections(cache *store, const cache_decision *key,
                            void (*visit)(const cache_decision *found, void *user), void *user);

/* As cache_put. The key has the space as its one impl, and no check. */
void cache_put_search(cache *store, const cache_decision *key, const search_log *log,
                      const kpick_parameter *parameters);

/* Visits every search of that space that is the key's kin, as cache_visit_decisions does. `fields`
 * name its parameters. */
typedef void search_visitor(const int64_t *shape, const search_log *log, const json_t *fields,
                            void *user);
void cache_visit_searches(cache *store, const cache_decision *key, search_visitor *visit,
                          void *user);

/* False only if no decision, final or provisional, has this op and shape. It takes no lock and
 * allocates nothing. Of other shapes it passes under 2% once 100,000 are cached. */
bool cache_may_have_shape(cache *store, const char *op, const int64_t *shape, size_t rank);

#endif
