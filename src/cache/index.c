#include "cache/index.h"

#include <stdlib.h>
#include <string.h>

#include "cache/key.h"

/* Both tables take a cache_decision as the key; its "length" says how much of it to compare. */
enum { SHAPE_ONLY = 1, WHOLE_KEY = 2 };

static bool keys_match(const cache_decision *stored, const cache_decision *wanted, size_t extent)
{
    return key_same_shape(stored, wanted) &&
           (extent == SHAPE_ONLY || key_distance(stored, wanted) == 0);
}

#define HASH_NONFATAL_OOM 1
#define HASH_KEYCMP(stored, wanted, extent) (keys_match(stored, wanted, extent) ? 0 : 1)
#include <uthash.h>

/* Bounds the time that explaining a miss holds the lock. */
enum { MAX_SIBLINGS_COMPARED = 256 };

/* One allocation: the impls are followed by the shape, and that by the strings. */
typedef struct index_node {
    UT_hash_handle key_handle;
    UT_hash_handle shape_handle; /* in use for the first node of each op and shape */
    struct index_node *sibling;  /* the others of that op and shape, newest first */
    ptrdiff_t number;
    cache_decision decision;
    cache_impl impls[];
} index_node;

static const char *copy_text(char **space, const char *text)
{
    char *copy = *space;
    *space = stpcpy(copy, text) + 1;
    return copy;
}

static index_node *node_create(const cache_decision *from)
{
    size_t size = sizeof(index_node) + from->rank * sizeof *from->shape + strlen(from->op) +
                  strlen(from->device) + strlen(from->clock) + strlen(from->tag) + 4;
    for (size_t i = 0; i < from->impl_count; i++)
        size +=
            sizeof(cache_impl) + strlen(from->impls[i].name) + strlen(from->impls[i].version) + 2;
    index_node *node = malloc(size);
    if (!node)
        return NULL;

    int64_t *shape = (int64_t *)(node->impls + from->impl_count);
    for (size_t i = 0; i < from->rank; i++)
        shape[i] = from->shape[i];
    char *space = (char *)(shape + from->rank);
    node->sibling = NULL;
    node->decision = *from;
    node->decision.shape = shape;
    node->decision.impls = node->impls;
    node->decision.op = copy_text(&space, from->op);
    node->decision.device = copy_text(&space, from->device);
    node->decision.clock = copy_text(&space, from->clock);
    node->decision.tag = copy_text(&space, from->tag);
    for (size_t i = 0; i < from->impl_count; i++) {
        node->impls[i] = from->impls[i];
        node->impls[i].name = copy_text(&space, from->impls[i].name);
        node->impls[i].version = copy_text(&space, from->impls[i].version);
    }
    return node;
}

/* The two have one key. */
static void copy_outcome(cache_decision *to, const cache_decision *stored)
{
    to->verdict = stored->verdict;
    for (size_t i = 0; i < to->impl_count; i++) {
        cache_impl *impl = &to->impls[i];
        const cache_impl *source = key_impl_named(stored, impl->name);
        impl->state = source->state;
        impl->place = source->place;
        impl->samples = source->samples;
        impl->estimate_ns = source->estimate_ns;
    }
}

static index_node *find_key(const cache_index *index, const cache_decision *key, unsigned hash)
{
    index_node *node;
    HASH_FIND_BYHASHVALUE(key_handle, index->by_key, key, WHOLE_KEY, hash, node);
    return node;
}

static index_node *find_shape(const cache_index *index, const cache_decision *key, unsigned hash)
{
    index_node *node;
    HASH_FIND_BYHASHVALUE(shape_handle, index->by_shape, key, SHAPE_ONLY, hash, node);
    return node;
}

static bool add_to_shapes(cache_index *index, index_node *node)
{
    unsigned hash = (unsigned)key_shape_hash(&node->decision);
    index_node *first = find_shape(index, &node->decision, hash);
    if (first) {
        node->sibling = first->sibling;
        first->sibling = node;
        return true;
    }
    HASH_ADD_KEYPTR_BYHASHVALUE(shape_handle, index->by_shape, &node->decision, SHAPE_ONLY, hash,
                                node);
    return node->shape_handle.tbl != NULL;
}

static bool add_node(cache_index *index, index_node *node, unsigned hash)
{
    node->number = (ptrdiff_t)index_count(index);
    HASH_ADD_KEYPTR_BYHASHVALUE(key_handle, index->by_key, &node->decision, WHOLE_KEY, hash, node);
    if (!node->key_handle.tbl)
        return false;
    if (add_to_shapes(index, node))
        return true;
    HASH_DELETE(key_handle, index->by_key, node);
    return false;
}

ptrdiff_t index_put(cache_index *index, const cache_decision *decision)
{
    unsigned hash = (unsigned)key_hash(decision);
    index_node *node = find_key(index, decision, hash);
    if (node) {
        copy_outcome(&node->decision, decision);
        return node->number;
    }
    node = node_create(decision);
    if (node && add_node(index, node, hash))
        return node->number;
    free(node);
    return -1;
}

bool index_find(const cache_index *index, cache_decision *decision)
{
    const index_node *node = find_key(index, decision, (unsigned)key_hash(decision));
    if (node)
        copy_outcome(decision, &node->decision);
    return node != NULL;
}

const cache_decision *index_nearest(const cache_index *index, const cache_decision *key)
{
    const cache_decision *nearest = NULL;
    unsigned least = UINT_MAX;
    const index_node *node = find_shape(index, key, (unsigned)key_shape_hash(key));
    for (int seen = 0; node && seen < MAX_SIBLINGS_COMPARED; seen++, node = node->sibling) {
        unsigned distance = key_distance(&node->decision, key);
        if (distance < least) {
            least = distance;
            nearest = &node->decision;
        }
    }
    return nearest;
}

size_t index_count(const cache_index *index)
{
    return HASH_CNT(key_handle, index->by_key);
}

void index_clear(cache_index *index)
{
    index_node *node = index->by_key;
    HASH_CLEAR(shape_handle, index->by_shape);
    HASH_CLEAR(key_handle, index->by_key);
    while (node) {
        index_node *next = node->key_handle.next;
        free(node);
        node = next;
    }
}
