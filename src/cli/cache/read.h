/* Reads a cache file for the command, which complains where the library would carry on. */
#ifndef KPICK_CLI_CACHE_READ_H
#define KPICK_CLI_CACHE_READ_H

#include "cache/lines.h"

/* Adds the file's entries to the index, and warns of lines that are of no use. */
bool read_cache_file(const char *path, bool may_be_missing, cache_index *index,
                     lines_report *report);

#endif
