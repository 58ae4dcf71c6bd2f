#include "mpi/leaks.h"

__attribute__((weak, visibility("default"))) void __lsan_do_leak_check(void);

void check_for_leaks_now(void)
{
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
}

/* Open MPI has no frame pointers, so the stacks of its formatted strings end in libc. It never
 * calls back into kpick, so none of these is in the stack of an allocation of kpick's. The last
 * needs the names in libc6-dbg. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libmpi.so\n"
           "leak:libopen-pal\n"
           "leak:libopen-rte\n"
           "leak:libpmix\n"
           "leak:libevent\n"
           "leak:libhwloc\n"
           "leak:/mca_\n"
           "leak:vasprintf\n";
}
