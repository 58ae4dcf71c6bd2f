#include "cli/base/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/values.h"
#include "support/error.h"

int obstacle_to_writing(const char *path)
{
    struct stat about;
    if (stat(path, &about) == 0)
        return S_ISDIR(about.st_mode) ? EISDIR : access(path, W_OK) == 0 ? 0 : errno;
    if (errno != ENOENT)
        return errno;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK) == 0 ? 0 : errno;
}

kpick_status read_output_path(const option_spec *option, const char *text, void *field)
{
    int obstacle = obstacle_to_writing(text);
    return obstacle ? error_set(KPICK_ERROR_INVALID, "%s", strerror(obstacle))
                    : read_text(option, text, field);
}
