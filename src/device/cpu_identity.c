/* A change to this text voids every cached decision of the CPUs that it touches. */
#include "device/cpu_identity.h"

#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/cgroup.h"

typedef struct {
    char text[256];
} identity;

__attribute__((format(printf, 2, 3))) static void append(identity *out, const char *format, ...)
{
    size_t used = strlen(out->text);
    va_list values;
    va_start(values, format);
    vsnprintf(out->text + used, sizeof out->text - used, format, values);
    va_end(values);
}

/* Keeps the printable ASCII, with one space between words. */
static void append_words(identity *out, const char *text)
{
    bool started = false;
    bool gap = false;
    for (; *text; text++) {
        bool printable = *text > ' ' && *text <= '~';
        if (printable)
            append(out, "%s%c", gap && started ? " " : "", *text);
        started = started || printable;
        gap = !printable;
    }
}

#if defined(__x86_64__) || defined(__i386__)

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
/* The register state that the operating system must save, as bits of XCR0. */
enum { STATE_AVX = 0x6, STATE_AVX512 = 0xE6, STATE_AMX = 0x60000 };
enum { TOP_LEVEL = 4, NO_LEVEL = 5 };

typedef struct {
    const char *name;
    unsigned level; /* the x86-64 level that implies it */
    unsigned leaf, subleaf, word, bit;
    unsigned state;
} feature;

static const feature features[] = {
    {"sse3", 2, 1, 0, ECX, 0, 0},
    {"ssse3", 2, 1, 0, ECX, 9, 0},
    {"sse4.1", 2, 1, 0, ECX, 19, 0},
    {"sse4.2", 2, 1, 0, ECX, 20, 0},
    {"popcnt", 2, 1, 0, ECX, 23, 0},
    {"avx", 3, 1, 0, ECX, 28, STATE_AVX},
    {"avx2", 3, 7, 0, EBX, 5, STATE_AVX},
    {"fma", 3, 1, 0, ECX, 12, STATE_AVX},
    {"f16c", 3, 1, 0, ECX, 29, STATE_AVX},
    {"bmi1", 3, 7, 0, EBX, 3, 0},
    {"bmi2", 3, 7, 0, EBX, 8, 0},
    {"avx512f", 4, 7, 0, EBX, 16, STATE_AVX512},
    {"avx512dq", 4, 7, 0, EBX, 17, STATE_AVX512},
    {"avx512cd", 4, 7, 0, EBX, 28, STATE_AVX512},
    {"avx512bw", 4, 7, 0, EBX, 30, STATE_AVX512},
    {"avx512vl", 4, 7, 0, EBX, 31, STATE_AVX512},
    {"avxvnni", NO_LEVEL, 7, 1, EAX, 4, STATE_AVX},
    {"vbmi", NO_LEVEL, 7, 0, ECX, 1, STATE_AVX512},
    {"vnni", NO_LEVEL, 7, 0, ECX, 11, STATE_AVX512},
    {"bf16", NO_LEVEL, 7, 1, EAX, 5, STATE_AVX512},
    {"fp16", NO_LEVEL, 7, 0, EDX, 23, STATE_AVX512},
    {"amx", NO_LEVEL, 7, 0, EDX, 24, STATE_AMX},
};
enum { FEATURE_COUNT = sizeof features / sizeof *features };

/* Zeros for a leaf that the CPU lacks. */
static void read_leaf(unsigned leaf, unsigned subleaf, unsigned words[4])
{
    if (!__get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]))
        memset(words, 0, 4 * sizeof *words);
}

static unsigned saved_state(void)
{
    unsigned words[4];
    read_leaf(1, 0, words);
    if (!(words[ECX] & bit_OSXSAVE))
        return 0;
    __asm__ volatile("xgetbv" : "=a"(words[EAX]), "=d"(words[EDX]) : "c"(0));
    return words[EAX];
}

static void append_model(identity *out)
{
    unsigned brand[13] = {0};
    for (size_t part = 0; part < 3; part++)
        read_leaf(0x80000002 + (unsigned)part, 0, &brand[4 * part]);
    append_words(out, brand[0] ? (const char *)brand : "x86");

    /* Hypervisors give one brand to several generations. */
    unsigned words[4];
    read_leaf(1, 0, words);
    unsigned family = words[EAX] >> 8 & 0xF;
    unsigned model = words[EAX] >> 4 & 0xF;
    if (family >= 6)
        model |= words[EAX] >> 12 & 0xF0;
    if (family == 15)
        family += words[EAX] >> 20 & 0xFF;
    append(out, " (%u/%u)", family, model);
}

static void describe_cpu(identity *out)
{
    append_model(out);
    unsigned state = saved_state();
    unsigned level = TOP_LEVEL;
    bool usable[FEATURE_COUNT];
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        const feature *wanted = &features[i];
        unsigned words[4];
        read_leaf(wanted->leaf, wanted->subleaf, words);
        usable[i] =
            (words[wanted->word] >> wanted->bit & 1) && (state & wanted->state) == wanted->state;
        if (!usable[i] && wanted->level <= level)
            level = wanted->level - 1;
    }
    append(out, ", %s-v%u", sizeof(void *) == 8 ? "x86-64" : "x86-32", level);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        if (usable[i] && features[i].level > level)
            append(out, " %s", features[i].name);
}

#else

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

#include "support/system_file.h"

/* Each architecture has its own name for the model. These are the first core's. */
static void append_model(identity *out)
{
    static const char *const fields[] = {"\nCPU implementer", "\nCPU part", "\nmodel name",
                                         "\nModel Name",      "\ncpu\t",    "\nuarch"};
    char info[2048];
    read_system_file(info, sizeof info, "/proc/cpuinfo");
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const char *line = strstr(info, fields[i]);
        char value[48];
        if (line && sscanf(line + 1, "%*[^:\n]:%47[^\n]", value) == 1) {
            append(out, " ");
            append_words(out, value);
        }
    }
}

static void describe_cpu(identity *out)
{
    struct utsname system;
    append_words(out, uname(&system) == 0 ? system.machine : "unknown");
    append_model(out);
    append(out, ", hwcap %lx/%lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#if defined(__aarch64__) && defined(PR_SVE_GET_VL)
    int vector_bytes = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    if (vector_bytes > 0)
        append(out, " sve%d", (vector_bytes & PR_SVE_VL_LEN_MASK) * 8);
#endif
}

#endif

/* The main thread's, so that workers pinned to a core each agree with one another. */
static int usable_cores(void)
{
    cpu_set_t sets[8192 / CPU_SETSIZE];
    int count = sched_getaffinity(getpid(), sizeof sets, sets) == 0
                    ? CPU_COUNT_S(sizeof sets, sets)
                    : (int)sysconf(_SC_NPROCESSORS_ONLN);
    static atomic_int quota;
    if (!quota)
        quota = cgroup_quota_cpus("");
    return count > quota ? quota : count > 0 ? count : 1;
}

/* A slot is claimed, filled and then published by its count of cores, so no thread waits for
 * another, which a fork might have left behind. Untouched slots take no memory. */
enum { SLOT_COUNT = 1024 };
static struct {
    atomic_int cores;
    identity described;
} slots[SLOT_COUNT];
static atomic_size_t slots_claimed;

const char *cpu_identity(void)
{
    int cores = usable_cores();
    size_t claimed = atomic_load(&slots_claimed);
    for (size_t i = 0; i < claimed && i < SLOT_COUNT; i++)
        if (atomic_load(&slots[i].cores) == cores)
            return slots[i].described.text;

    size_t slot = atomic_fetch_add(&slots_claimed, 1);
    if (slot >= SLOT_COUNT)
        return "unknown CPU";
    identity *out = &slots[slot].described;
    describe_cpu(out);
    append(out, ", %d core%s", cores, cores == 1 ? "" : "s");
    atomic_store(&slots[slot].cores, cores);
    return out->text;
}
