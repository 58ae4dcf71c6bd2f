/* Processes that compete for the machine while something is measured. */
#ifndef KPICK_CLI_LOAD_LOAD_H
#define KPICK_CLI_LOAD_LOAD_H

#include <jansson.h>

#include "cli/base/children.h"
#include "cli/base/values.h"

enum { LOAD_KINDS = 3, MAX_GENERATORS_OF_A_KIND = 64 };

typedef struct {
    unsigned generators[LOAD_KINDS];
} load_mix;

/* "busy:4,memory". Adds to a load_mix, so the option can be repeated. */
option_reader read_load;
#define LOAD_CHOICES "busy bursty memory"
#define LOAD_HELP "extra load: busy, bursty or memory, such as busy:4,memory"

size_t load_size(const load_mix *mix);

/* "4 busy, 1 memory", or "none". */
word_list load_text(const load_mix *mix);

json_t *load_json(const load_mix *mix);

typedef struct {
    child generators[LOAD_KINDS * MAX_GENERATORS_OF_A_KIND];
    size_t count;
    _Atomic uint64_t *lease_end_ns; /* shared with the generators */
} running_load;

/* Generators work only while they hold a lease, so a stopped command leaves the machine idle.
 * Call load_stop whatever the status. */
kpick_status load_start(const load_mix *mix, uint64_t lease_ns, running_load *load);

/* Leases them for this long from now. Fails if one has ended. */
kpick_status load_renew(running_load *load, uint64_t lease_ns);

void load_stop(running_load *load);

#endif
