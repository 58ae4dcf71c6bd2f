/* The commands' contexts, which the user's environment must not steer. */
#ifndef KPICK_CLI_BASE_CONTEXT_H
#define KPICK_CLI_BASE_CONTEXT_H

#include <kpick/kpick.h>

/* Empty strings keep out the variables for caches, forcing and the shape log. */
static inline kpick_context_options sealed_context_options(void)
{
    return (kpick_context_options){.struct_size = sizeof(kpick_context_options),
                                   .cache_path = "",
                                   .force = "",
                                   .shipped_cache_path = "",
                                   .shape_log_path = ""};
}

#endif
