#include "cli/load/load.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/load/loop.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/random.h"

typedef struct generator generator;
struct generator {
    bool (*step)(generator *self); /* a fraction of a second of load; false on failure */
    const _Atomic uint64_t *lease_end_ns;
    pid_t parent;
    uint64_t random;
};

static bool busy_step(generator *self)
{
    (void)self;
    loop_run(1000000);
    return true;
}

static bool bursty_step(generator *self)
{
    const uint64_t slice_ns = 25 * MILLISECOND_NS;
    const double busy_share = 0.4;
    if (random_unit(&self->random) >= busy_share) {
        sleep_ns(slice_ns);
        return true;
    }
    for (uint64_t start_ns = monotonic_ns(); monotonic_ns() - start_ns < slice_ns;)
        loop_run(10000);
    return true;
}

/* Faults fresh pages in, and streams through more of them than most caches hold. */
static bool memory_step(generator *self)
{
    const size_t size = (size_t)64 << 20, half = size / 2;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    for (int pass = 0; pass < 4; pass++) {
        memset(memory, (int)random_below(&self->random, 256), half);
        memcpy(memory + half, memory, half);
    }
    return munmap(memory, size) == 0;
}

static const struct {
    const char *name;
    bool (*step)(generator *self);
} kinds[LOAD_KINDS] = {{"busy", busy_step}, {"bursty", bursty_step}, {"memory", memory_step}};

static bool add_to_mix(load_mix *mix, char *item)
{
    const char *name = strsep(&item, ":");
    uint64_t count = 1;
    if (item && (!parse_count(item, &count) || count == 0))
        return false;
    for (size_t kind = 0; kind < LOAD_KINDS; kind++) {
        if (strcmp(name, kinds[kind].name) == 0 &&
            count <= MAX_GENERATORS_OF_A_KIND - mix->generators[kind]) {
            mix->generators[kind] += (unsigned)count;
            return true;
        }
    }
    return false;
}

kpick_status read_load(const option_spec *option, const char *text, void *field)
{
    (void)option;
    char copy[256];
    bool valid = (size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy;
    for (char *rest = copy; valid && rest;)
        valid = add_to_mix(field, strsep(&rest, ","));
    if (valid)
        return KPICK_OK;

    word_list known = {0};
    for (size_t kind = 0; kind < LOAD_KINDS; kind++)
        word_list_add(&known, kinds[kind].name);
    return error_set(KPICK_ERROR_INVALID,
                     "choose from %s, each with a count from 1 to %d, such as busy:4,memory",
                     known.text, MAX_GENERATORS_OF_A_KIND);
}

size_t load_size(const load_mix *mix)
{
    size_t size = 0;
    for (size_t kind = 0; kind < LOAD_KINDS; kind++)
        size += mix->generators[kind];
    return size;
}

word_list load_text(const load_mix *mix)
{
    word_list list = {0};
    for (size_t kind = 0; kind < LOAD_KINDS; kind++) {
        char item[32];
        snprintf(item, sizeof item, "%u %s", mix->generators[kind], kinds[kind].name);
        if (mix->generators[kind])
            word_list_add(&list, item);
    }
    if (load_size(mix) == 0)
        word_list_add(&list, "none");
    return list;
}

json_t *load_json(const load_mix *mix)
{
    json_t *counts = json_object();
    for (size_t kind = 0; counts && kind < LOAD_KINDS; kind++) {
        if (json_object_set_new(counts, kinds[kind].name, json_integer(mix->generators[kind]))) {
            json_decref(counts);
            counts = NULL;
        }
    }
    return counts;
}

static int generate(void *argument)
{
    generator *self = argument;
    while (getppid() == self->parent) {
        if (monotonic_ns() >= atomic_load(self->lease_end_ns))
            sleep_ns(50 * MILLISECOND_NS);
        else if (!self->step(self))
            return 1;
    }
    return 0;
}

kpick_status load_start(const load_mix *mix, uint64_t lease_ns, running_load *load)
{
    *load = (running_load){.lease_end_ns = shared_memory_create(sizeof *load->lease_end_ns)};
    if (!load->lease_end_ns)
        return error_no_memory("starting the load");
    kpick_status status = load_renew(load, lease_ns);
    for (size_t kind = 0; kind < LOAD_KINDS; kind++) {
        for (unsigned i = 0; status == KPICK_OK && i < mix->generators[kind]; i++) {
            generator job = {kinds[kind].step, load->lease_end_ns, getpid(), load->count};
            status = child_start(&load->generators[load->count++], generate, &job);
        }
    }
    return status;
}

kpick_status load_renew(running_load *load, uint64_t lease_ns)
{
    atomic_store(load->lease_end_ns, monotonic_ns() + lease_ns);
    for (size_t i = 0; i < load->count; i++) {
        child *process = &load->generators[i];
        child_poll(process);
        if (process->ended)
            return error_set(KPICK_ERROR_INVALID, "load generator %zu (pid %d) %s", i + 1,
                             (int)process->pid, child_ending_text(process).text);
    }
    return KPICK_OK;
}

void load_stop(running_load *load)
{
    children_end(load->generators, load->count);
    shared_memory_destroy(load->lease_end_ns, sizeof *load->lease_end_ns);
}
