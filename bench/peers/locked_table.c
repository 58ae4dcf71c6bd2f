#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "peers/calls.h"
#include "support/targets.h"

typedef struct {
    int64_t shape[3];
    impl_function *winner;
    UT_hash_handle hh;
} entry;

struct locked_table {
    pthread_mutex_t lock;
    entry *entries;
    char apart_from_other_tables[128];
};

locked_table *locked_table_create(void)
{
    locked_table *table = require_memory(sizeof *table);
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void locked_table_add(locked_table *table, const int64_t *shape, impl_function *winner)
{
    entry *added = require_memory(sizeof *added);
    memcpy(added->shape, shape, sizeof added->shape);
    added->winner = winner;
    HASH_ADD(hh, table->entries, shape, sizeof added->shape, added);
}

int locked_table_call(locked_table *table, const int64_t *shape, void *args)
{
    entry *found;
    pthread_mutex_lock(&table->lock);
    HASH_FIND(hh, table->entries, shape, sizeof found->shape, found);
    pthread_mutex_unlock(&table->lock);
    return found ? found->winner(args, NULL) : KPICK_DECLINE;
}

void locked_table_destroy(locked_table *table)
{
    entry *each = table->entries;
    HASH_CLEAR(hh, table->entries);
    while (each) {
        entry *next = each->hh.next;
        free(each);
        each = next;
    }
    pthread_mutex_destroy(&table->lock);
    free(table);
}
