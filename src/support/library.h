/* Opening a driver at run time. It is never closed: drivers keep threads and exit handlers. */
#ifndef KPICK_SUPPORT_LIBRARY_H
#define KPICK_SUPPORT_LIBRARY_H

#include <kpick/kpick.h>

/* Opens one of `names`, which end in NULL: one that the process already has, so as to share the
 * application's, else the first that loads. Else NULL, and `reason` says why of each name. */
void *library_open(const char *const *names, char *reason, size_t reason_size);

/* NULL if there is none. */
kpick_function library_function(void *library, const char *name);

#endif
