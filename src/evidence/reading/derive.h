/* Derives a decision again from its race's rules and rows. */
#ifndef KPICK_EVIDENCE_READING_DERIVE_H
#define KPICK_EVIDENCE_READING_DERIVE_H

#include "evidence/reading/file.h"

typedef enum { REPLAY_SAME, REPLAY_DIFFERENT, REPLAY_NO_RACE, REPLAY_NO_MEMORY } replay_result;

typedef struct {
    replay_result result;
    char why[900]; /* "" if it is the same */
} derivation;

derivation derive_decision(const evidence_decision *decision);

#endif
