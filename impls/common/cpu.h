/* Which instruction sets this CPU runs. */
#ifndef KPICK_IMPLS_CPU_H
#define KPICK_IMPLS_CPU_H

#include <stdbool.h>

typedef enum {
    ISA_BASELINE = 0,
    ISA_AVX2,   /* with FMA and F16C */
    ISA_AVX512, /* the foundation subset, with the above */
    ISA_NEON    /* aarch64's */
} cpu_isa;

/* False too if the operating system does not save the set's registers. */
bool cpu_runs(cpu_isa isa);

#endif
