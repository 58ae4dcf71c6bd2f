/* Work that a thread may be cancelled in the midst of. */
#ifndef KPICK_SUPPORT_GUARD_H
#define KPICK_SUPPORT_GUARD_H

/* Runs `work`, and `undo` only if the thread is cancelled or exits meanwhile. */
void guard_run(void (*work)(void *user), void (*undo)(void *user), void *user);

#endif
