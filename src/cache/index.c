#include "cache/index.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
/* The keys are hashes already. */
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)*(const uint64_t *)(key))
#include <uthash.h>
#include <utlist.h>

/* Bounds the time that explaining a miss takes. */
enum { MAX_SIBLINGS_JOINED = 256 };

typedef struct index_node {
    UT_hash_handle key_handle;
    UT_hash_handle shape_handle;    /* in use for the first node of each op and shape */
    struct index_node *sibling;     /* the others of that op and shape, newest first */
    struct index_node *relative;    /* the next of its family */
    struct index_node *prev, *next; /* while it has a line */
    fingerprint print;
    char *line; /* NULL if its place is only reserved */
    size_t length;
} index_node;

typedef struct index_family {
    UT_hash_handle hh;
    uint64_t hash;
    index_node *members;
} index_family;

static index_node *find_key(const cache_index *index, fingerprint print)
{
    index_node *node;
    HASH_FIND(key_handle, index->by_key, &print.key, sizeof print.key, node);
    return node;
}

static index_node *find_shape(const cache_index *index, fingerprint print)
{
    index_node *node;
    HASH_FIND(shape_handle, index->by_shape, &print.shape, sizeof print.shape, node);
    return node;
}

static bool add_to_shapes(cache_index *index, index_node *node)
{
    index_node *first = find_shape(index, node->print);
    if (first) {
        node->sibling = first->sibling;
        first->sibling = node;
        return true;
    }
    HASH_ADD(shape_handle, index->by_shape, print.shape, sizeof node->print.shape, node);
    return node->shape_handle.tbl != NULL;
}

static bool add_node(cache_index *index, index_node *node)
{
    HASH_ADD(key_handle, index->by_key, print.key, sizeof node->print.key, node);
    if (!node->key_handle.tbl)
        return false;
    if (add_to_shapes(index, node))
        return true;
    HASH_DELETE(key_handle, index->by_key, node);
    return false;
}

static index_family *find_family(const cache_index *index, uint64_t hash)
{
    index_family *family;
    HASH_FIND(hh, index->by_family, &hash, sizeof hash, family);
    return family;
}

static index_family *reserve_family(cache_index *index, uint64_t hash)
{
    index_family *family = find_family(index, hash);
    if (family)
        return family;
    family = calloc(1, sizeof *family);
    if (!family)
        return NULL;
    family->hash = hash;
    HASH_ADD(hh, index->by_family, hash, sizeof hash, family);
    if (family->hh.tbl)
        return family;
    free(family);
    return NULL;
}

static index_node *reserve(cache_index *index, fingerprint print)
{
    index_node *node = find_key(index, print);
    if (node)
        return node;
    index_family *family = reserve_family(index, print.family);
    node = family ? calloc(1, sizeof *node) : NULL;
    if (!node)
        return NULL;
    node->print = print;
    if (!add_node(index, node)) {
        free(node);
        return NULL;
    }
    LL_PREPEND2(family->members, node, relative);
    return node;
}

/* Takes the line. */
static void set_line(cache_index *index, index_node *node, char *line, size_t length)
{
    if (node->line)
        DL_DELETE(index->in_order, node);
    else
        index->count++;
    DL_APPEND(index->in_order, node);
    index->bytes = index->bytes - node->length + length;
    index->replaced_bytes += node->length;
    free(node->line);
    node->line = line;
    node->length = length;
}

bool index_put(cache_index *index, fingerprint print, text_span line)
{
    index_node *node = reserve(index, print);
    char *copy = node ? malloc(line.length) : NULL;
    if (copy)
        set_line(index, node, memcpy(copy, line.bytes, line.length), line.length);
    return copy != NULL;
}

bool index_absorb(cache_index *index, cache_index *from)
{
    for (const index_node *node = from->in_order; node; node = node->next)
        if (!reserve(index, node->print))
            return false;
    for (index_node *node = from->in_order; node; node = node->next) {
        set_line(index, find_key(index, node->print), node->line, node->length);
        node->line = NULL;
    }
    return true;
}

text_span index_find(const cache_index *index, fingerprint print)
{
    const index_node *node = find_key(index, print);
    return node ? (text_span){node->line, node->length} : (text_span){0};
}

size_t index_list_family(const cache_index *index, uint64_t family, uint64_t *keys)
{
    const index_family *found = find_family(index, family);
    size_t count = 0;
    for (const index_node *node = found ? found->members : NULL; node; node = node->relative) {
        if (keys && node->line)
            keys[count] = node->print.key;
        count += node->line != NULL;
    }
    return count;
}

/* With no text it only measures. Gives the new length. */
static size_t add_line(char *text, size_t length, const index_node *node)
{
    if (!node->line)
        return length;
    if (text)
        *(char *)mempcpy(text + length, node->line, node->length) = '\n';
    return length + node->length + 1;
}

static size_t add_siblings(char *text, const index_node *node)
{
    size_t length = 0;
    for (int seen = 0; node && seen < MAX_SIBLINGS_JOINED; seen++, node = node->sibling)
        length = add_line(text, length, node);
    return length;
}

char *index_join_shape(const cache_index *index, fingerprint print, size_t *length)
{
    const index_node *first = find_shape(index, print);
    char *text = malloc(add_siblings(NULL, first) + 1);
    if (text) {
        *length = add_siblings(text, first);
        text[*length] = '\0';
    }
    return text;
}

static size_t add_layers(char *text, const cache_index *index, const cache_index *under)
{
    size_t length = 0;
    for (const index_node *node = under ? under->in_order : NULL; node; node = node->next)
        if (index_find(index, node->print).length == 0)
            length = add_line(text, length, node);
    for (const index_node *node = index->in_order; node; node = node->next)
        length = add_line(text, length, node);
    return length;
}

char *index_join(const cache_index *index, const cache_index *under, size_t *length)
{
    char *text = malloc(add_layers(NULL, index, under) + 1);
    if (text) {
        *length = add_layers(text, index, under);
        text[*length] = '\0';
    }
    return text;
}

bool index_each(const cache_index *index, bool (*visit)(fingerprint, text_span, void *user),
                void *user)
{
    for (const index_node *node = index->in_order; node; node = node->next)
        if (!visit(node->print, (text_span){node->line, node->length}, user))
            return false;
    return true;
}

void index_clear(cache_index *index)
{
    index_node *node = index->by_key;
    HASH_CLEAR(shape_handle, index->by_shape);
    HASH_CLEAR(key_handle, index->by_key);
    while (node) {
        index_node *next = node->key_handle.next;
        free(node->line);
        free(node);
        node = next;
    }
    index_family *family = index->by_family;
    HASH_CLEAR(hh, index->by_family);
    while (family) {
        index_family *next = family->hh.next;
        free(family);
        family = next;
    }
    *index = (cache_index){0};
}
