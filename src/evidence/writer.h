/* For putting together an evidence file from the decisions of several processes. */
#ifndef KPICK_EVIDENCE_WRITER_H
#define KPICK_EVIDENCE_WRITER_H

#include "evidence/decision_json.h"
#include "evidence/document.h"
#include "evidence/shares.h"

#endif
