/* kpick ends each line that it writes with the line's fingerprint and a checksum. A load can then
 * file it, and leave the parsing to whoever looks it up. */
#ifndef KPICK_CACHE_SEAL_H
#define KPICK_CACHE_SEAL_H

#include "cache/index.h"

/* Takes a line with its newline, even NULL, and gives it sealed; NULL for lack of memory. */
char *seal_line(char *line, fingerprint print);

/* Whether the line is as kpick sealed it. */
bool seal_holds(text_span line, fingerprint *print);

#endif
