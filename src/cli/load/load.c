#include "cli/load/load.h"

#include <sys/mman.h>

#include "support/random.h"

static worker generators[LOAD_KINDS * MAX_GENERATORS_OF_A_KIND];
static size_t generator_count;
static _Atomic uint64_t *lease_end_ns;
static uint64_t random_state;

static void busy_step(void)
{
    loop_run(1000000);
}

static void bursty_step(void)
{
    const uint64_t slice_ns = 25 * MILLISECOND_NS, start_ns = monotonic_ns();
    const double busy_share = 0.4;
    if (random_unit(&random_state) >= busy_share)
        sleep_ns(slice_ns);
    while (monotonic_ns() - start_ns < slice_ns)
        loop_run(10000);
}

/* Faults fresh pages in, and streams through more of them than most caches hold. */
static void memory_step(void)
{
    const size_t size = (size_t)64 << 20, half = size / 2;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        give_up(EXIT_FAILED, "there is not enough memory");
    for (int pass = 0; pass < 4; pass++) {
        memset(memory, (int)random_below(&random_state, 256), half);
        memcpy(memory + half, memory, half);
    }
    munmap(memory, size);
}

static const char *const kinds[LOAD_KINDS] = {"busy", "bursty", "memory"};
static void (*const steps[LOAD_KINDS])(void) = {busy_step, bursty_step, memory_step};

void read_load(const option_spec *option, const char *text)
{
    load_mix *mix = option->field;
    for (char *rest = TEXT("%s", text), *item; (item = strsep(&rest, ","));) {
        const char *name = strsep(&item, ":");
        size_t kind = 0;
        while (kind < LOAD_KINDS && !same(name, kinds[kind]))
            kind++;
        uint64_t count = 1;
        if (kind == LOAD_KINDS || (item && !parse_count(item, &count)) || count == 0 ||
            count > MAX_GENERATORS_OF_A_KIND - mix->generators[kind])
            refuse("choose from busy, bursty, memory, each with a count from 1 to %d, such as "
                   "busy:4,memory",
                   MAX_GENERATORS_OF_A_KIND);
        mix->generators[kind] += (unsigned)count;
    }
}

word_list load_text(const load_mix *mix)
{
    word_list list = {0};
    for (size_t kind = 0; kind < LOAD_KINDS; kind++)
        if (mix->generators[kind])
            word_list_add(&list, TEXT("%u %s", mix->generators[kind], kinds[kind]));
    return *list.text ? list : (word_list){"none"};
}

json_t *load_json(const load_mix *mix)
{
    json_t *counts = json_object();
    for (size_t kind = 0; kind < LOAD_KINDS; kind++)
        json_object_set_new(counts, kinds[kind], json_integer(mix->generators[kind]));
    return counts;
}

static void generate(void *kind)
{
    random_state = generator_count;
    for (pid_t parent = getppid(); getppid() == parent;) {
        if (monotonic_ns() < *lease_end_ns)
            steps[*(size_t *)kind]();
        else
            sleep_ns(50 * MILLISECOND_NS);
    }
}

void load_start(const load_mix *mix, uint64_t lease_ns)
{
    lease_end_ns = lease_end_ns ? lease_end_ns : allocate_shared(sizeof *lease_end_ns);
    load_renew(lease_ns);
    for (size_t kind = 0; kind < LOAD_KINDS; kind++)
        for (unsigned i = 0; i < mix->generators[kind]; i++)
            worker_start(&generators[generator_count++], generate, &kind, sizeof kind);
}

const char *load_renew(uint64_t lease_ns)
{
    static char trouble[TEXT_BYTES];
    *lease_end_ns = monotonic_ns() + lease_ns;
    for (size_t i = 0; i < generator_count; i++)
        if (!worker_attend(&generators[i], UINT64_MAX))
            return format_text(trouble, "load generator %zu (pid %d) %s", i + 1,
                               (int)generators[i].process.pid, worker_ending(&generators[i]).text);
    return NULL;
}

void load_stop(void)
{
    for (size_t i = 0; i < generator_count; i++)
        child_kill(&generators[i].process);
    while (generator_count > 0)
        worker_close(&generators[--generator_count]);
}
