/* Linked into a coverage build. Worker processes end with _exit, which would lose their counts. */
#include <sys/resource.h>

void __gcov_dump(void);
_Noreturn void __real__exit(int status);

_Noreturn void __wrap__exit(int status)
{
    /* Writing them would kill a child that tests a limit on file size. */
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur == RLIM_INFINITY)
        __gcov_dump();
    __real__exit(status);
}
