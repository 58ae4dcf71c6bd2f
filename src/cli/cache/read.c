#include "cli/cache/read.h"

#include <errno.h>
#include <stdlib.h>

#include "cache/file.h"
#include "cli/base/output.h"

bool read_cache_file(const char *path, bool may_be_missing, cache_index *index,
                     lines_report *report)
{
    static const logger warnings = {.level = KPICK_LOG_WARNING};
    *report = (lines_report){0};
    char *bytes;
    size_t length;
    int error = file_read(path, &bytes, &length);
    if (error == ENOENT && may_be_missing)
        return true;
    if (!error) {
        error = lines_load((text_span){bytes, length}, index, report) ? 0 : ENOMEM;
        free(bytes);
    }
    if (error)
        complain("cannot read \"%s\": %s", path, file_error_text(error).text);
    else
        lines_warn(report, path, &warnings);
    return !error;
}
