/* Processes that compete for the machine while something is measured. */
#ifndef KPICK_CLI_LOAD_LOAD_H
#define KPICK_CLI_LOAD_LOAD_H

#include "cli/base/worker.h"
#include "cli/load/loop.h"

enum { LOAD_KINDS = 3, MAX_GENERATORS_OF_A_KIND = 64 };

typedef struct {
    unsigned generators[LOAD_KINDS];
} load_mix;

/* Adds to a load_mix, so the option can be repeated. */
option_reader read_load;
#define LOAD_OPTION(field)                                                                         \
    {                                                                                              \
        "--load", "KIND[:N],...", "extra load: busy, bursty or memory, such as busy:4,memory",     \
            field, read_load, .choices = "busy bursty memory"                                      \
    }

/* "4 busy, 1 memory", or "none". */
word_list load_text(const load_mix *mix);
json_t *load_json(const load_mix *mix);

/* Generators work only while they hold a lease, so a stopped command leaves the machine idle. */
void load_start(const load_mix *mix, uint64_t lease_ns);

/* Leases them for this long from now. If one has ended, says how; else NULL. */
const char *load_renew(uint64_t lease_ns);
void load_stop(void);

#endif
