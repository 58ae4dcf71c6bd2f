/* The impls' work as a shared library, for a peer in Python. */
#include <kpick/kpick.h>

#include "cli/load/loop.h"

KPICK_API void peer_work(uint64_t iterations);

void peer_work(uint64_t iterations)
{
    loop_run(iterations);
}
