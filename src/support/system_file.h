/* Small files of /proc and /sys. Nothing here locks or allocates. */
#ifndef KPICK_SUPPORT_SYSTEM_FILE_H
#define KPICK_SUPPORT_SYSTEM_FILE_H

#include <kpick/evidence.h>

/* The start of a file, with a NUL. False if there is none. */
bool read_system_file(char *text, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* The digits at the start of the text, with any fraction, whatever the locale; else
 * KPICK_UNKNOWN. */
double leading_number(const char *text);

#endif
