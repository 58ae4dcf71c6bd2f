/* Other ways to reach an empty function that was chosen at run time. */
#ifndef KPICK_BENCH_PEERS_CALLS_H
#define KPICK_BENCH_PEERS_CALLS_H

#include <kpick/kpick.h>

typedef int impl_function(void *args, const kpick_launch *launch);

/* Chosen by the dynamic loader, in a shared library. Called as kpick's own functions are. */
KPICK_API impl_function chosen_by_ifunc;

/* The usual hand-written dispatcher: uthash by rank-3 shape, under a mutex. */
typedef struct locked_table locked_table;
locked_table *locked_table_create(void);
void locked_table_add(locked_table *table, const int64_t *shape, impl_function *winner);
int locked_table_call(locked_table *table, const int64_t *shape, void *args);
void locked_table_destroy(locked_table *table);

#endif
