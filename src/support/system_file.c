#include "support/system_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool read_system_file(char *text, size_t size, const char *path_format, ...)
{
    char path[1024];
    va_list values;
    va_start(values, path_format);
    bool fits = (size_t)vsnprintf(path, sizeof path, path_format, values) < sizeof path;
    va_end(values);
    int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

double leading_number(const char *text)
{
    if (!isdigit((unsigned char)*text))
        return KPICK_UNKNOWN;
    double number = 0, scale = 1;
    for (; isdigit((unsigned char)*text); text++)
        number = 10 * number + (*text - '0');
    for (text += *text == '.'; isdigit((unsigned char)*text); text++) {
        number = 10 * number + (*text - '0');
        scale *= 10;
    }
    return number / scale;
}
