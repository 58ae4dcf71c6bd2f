/* Recognises a line in the very form that kpick writes, so that a load can file it and leave the
 * parsing to whoever looks it up. It gives no values: those all come from Jansson. */
#ifndef KPICK_CACHE_SKIM_H
#define KPICK_CACHE_SKIM_H

#include "cache/index.h"

/* True promises that entry_parse finds the line sound, and that its key has this fingerprint.
 * False says nothing about the line. */
bool skim_entry(text_span line, fingerprint *print);

#endif
