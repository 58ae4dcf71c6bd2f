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

/* For a live call, before the reference runs on the outputs as they are. */
kpick_status verifier_keep_originals(verifier *checks);

typedef enum {
    CONTENTS_POISON,   /* before each run: those inputs as they were, and poison in the rest */
    CONTENTS_ORIGINAL, /* as a live call found them */
    CONTENTS_EXPECTED, /* as the reference left them */
} verifier_contents;

kpick_status verifier_restore(verifier *checks, verifier_contents which);

/* After the reference's run. Refuses an output that it left poisoned. */
kpick_status verifier_keep_expected(verifier *checks);

/* In place of that, where the reference ran on other arguments, as on another device. */
kpick_status verifier_take_expected(verifier *checks, const verifier *reference);

/* After another's. `why` gets the first mismatch, or "". */
kpick_status verifier_compare(verifier *checks, kpick_arch arch, char why[KPICK_MAX_NAME + 1]);

#endif
