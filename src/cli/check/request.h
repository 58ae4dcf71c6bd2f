/* What `kpick check` was asked to do. */
#ifndef KPICK_CLI_CHECK_REQUEST_H
#define KPICK_CLI_CHECK_REQUEST_H

#include <jansson.h>

#include "cli/base/values.h"

enum { ARCH_SLOTS = KPICK_ARCH_HIP + 1, MAX_JOBS = 256 };

/* For loading the plugin, opening the device and creating the ops. */
#define START_TIMEOUT_NS (120 * SECOND_NS)

typedef struct {
    uint32_t index, count;
} shard_choice;

typedef struct {
    const char *plugin; /* NULL: the bundled matrix */
    const char *arch;   /* NULL: all that are present */
    json_t *ops;        /* names; empty: every op */
    json_t *cost_logs;  /* paths */
    json_t *exclusions; /* {arch, op, shape (or null), reason} */
    bool is_serial[ARCH_SLOTS];
    shard_choice shard;
    uint64_t jobs;
    uint64_t threads; /* 0: as the environment says */
    uint64_t reruns;
    uint64_t timeout_ns;
    const char *log;
    const char *junit;
    bool json;
} check_request;

#endif
