/* Keeps LeakSanitizer on for kpick, though Open MPI leaks. */
#ifndef KPICK_TESTS_MPI_LEAKS_H
#define KPICK_TESTS_MPI_LEAKS_H

/* In place of the check at exit, when MPI_Finalize has unloaded the modules that leak and no
 * suppression can name them. Does nothing in other builds. */
void check_for_leaks_now(void);

#endif
