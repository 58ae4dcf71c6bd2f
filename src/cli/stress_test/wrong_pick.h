/* Saves a wrong pick as an evidence file of its own. */
#ifndef KPICK_CLI_STRESS_TEST_WRONG_PICK_H
#define KPICK_CLI_STRESS_TEST_WRONG_PICK_H

#include <linux/limits.h>

#include "cli/stress_test/rig.h"

typedef struct {
    uint64_t run;
    int error; /* an errno value, if the file could not be written */
    char path[PATH_MAX];
} saved_pick;

typedef struct {
    const stress_settings *settings;
    const char *arch;
    const stress_draw *draw;
    const kpick_decision *decision;
} wrong_pick;

/* Never replaces a file. */
void wrong_pick_save(const wrong_pick *pick, saved_pick *saved);

#endif
