#include "device/hip/roctx.h"

#include <pthread.h>

#include "support/library.h"

static int (*push)(const char *label);
static int (*pop)(void);

static void load(void)
{
    /* rocprofv3 listens to the first library, and earlier profilers to the second. */
    static const char *const names[] = {"librocprofiler-sdk-roctx.so.1", "libroctx64.so.4",
                                        "/opt/rocm/lib/librocprofiler-sdk-roctx.so",
                                        "/opt/rocm/lib/libroctx64.so", NULL};
    char unused_reason[1];
    void *library = library_open(names, unused_reason, sizeof unused_reason);
    if (!library)
        return;
    kpick_function found_push = library_function(library, "roctxRangePushA");
    kpick_function found_pop = library_function(library, "roctxRangePop");
    if (found_push && found_pop) {
        push = (int (*)(const char *))found_push;
        pop = (int (*)(void))found_pop;
    }
}

void roctx_push(const char *label)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (push)
        push(label);
}

void roctx_pop(void)
{
    if (pop)
        pop();
}
