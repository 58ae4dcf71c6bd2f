/* Models of the shapes that programs meet, and of what kernels cost on them. Each seed gives other
 * kernels as well as other shapes. */
#ifndef KPICK_SIMULATE_LOADS_H
#define KPICK_SIMULATE_LOADS_H

#include "simulate/program.h"

typedef enum {
    /* These have 8 tiled matrix products, on shapes {m, n, k}. */
    LOAD_PROMPTS,    /* 400 values of m on 4 sizes of weights, 12 calls each */
    LOAD_GROWING,    /* m from 1 to 2,048, 12 calls each */
    LOAD_SCATTERED,  /* 20,000 calls, each on a random shape */
    LOAD_FIXED,      /* 4 shapes in turn, 500 calls each */
    LOAD_IRRELEVANT, /* those 4, with a fourth integer that changes every 8 calls to no effect */
    LOAD_QUADRATIC,  /* 4 impls on 1,000 sizes, 12 calls each; the quickest to start is quadratic */
    LOAD_COUNT
} load_kind;

const char *load_name(load_kind kind);

/* False for lack of memory. Free the program either way. */
bool load_make(load_kind kind, uint64_t seed, program *out);

#endif
