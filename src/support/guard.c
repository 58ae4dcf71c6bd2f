#include "support/guard.h"

#include <pthread.h>

/* Apart, since the macros hide a setjmp. */
void guard_run(void (*work)(void *user), void (*undo)(void *user), void *user)
{
    pthread_cleanup_push(undo, user);
    work(user);
    pthread_cleanup_pop(0);
}
