/* Evidence files read back, and what they come to. The command links this; the library does not. */
#ifndef KPICK_EVIDENCE_READER_H
#define KPICK_EVIDENCE_READER_H

#include "evidence/crossovers/crossovers.h"
#include "evidence/reading/account.h"
#include "evidence/reading/derive.h"
#include "evidence/reading/search.h"
#include "evidence/reading/shape_names.h"

#endif
