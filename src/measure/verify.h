/* Compares an impl's outputs with the reference's. */
#ifndef KPICK_MEASURE_VERIFY_H
#define KPICK_MEASURE_VERIFY_H

#include <kpick/kpick.h>

enum { VERIFY_DTYPES = KPICK_U64 + 1, VERIFY_ARCHS = KPICK_ARCH_HIP + 1 };

typedef struct {
    double absolute, relative;
} tolerance;

typedef struct {
    kpick_check hooks;
    /* Where `is_set` is false: that of KPICK_ARCH_DEFAULT, else the dtype's own. */
    tolerance tolerances[VERIFY_DTYPES][VERIFY_ARCHS];
    bool is_set[VERIFY_DTYPES][VERIFY_ARCHS];
} verify_rules;

typedef struct verifier verifier;

/* Finds the call's outputs, and notes the contents of those that are inputs too. */
kpick_status verifier_create(const verify_rules *rules, void *args, const int64_t *shape,
                             verifier **out);

/* Accepts NULL. */
void verifier_destroy(verifier *checks);

/* Before each run: restores those inputs, and poisons the other outputs. */
kpick_status verifier_poison(verifier *checks);

/* After the reference's run. Refuses an output with NaN in it, which nothing could match. */
kpick_status verifier_keep_expected(verifier *checks);

/* In place of that, where the reference ran on other arguments, as on another device. */
kpick_status verifier_take_expected(verifier *checks, const verifier *reference);

/* After another's. `why` gets the first mismatch, or "". */
kpick_status verifier_compare(verifier *checks, kpick_arch arch, char why[KPICK_MAX_NAME + 1]);

#endif
