#include "cache/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <kpick/kpick.h>

int path_anchor(const char *path, char **anchored)
{
    *anchored = NULL;
    char folder[PATH_MAX] = "";
    bool relative = path[0] != '/';
    if (relative && !getcwd(folder, sizeof folder))
        return ENOENT;
    *anchored = malloc(strlen(folder) + strlen(path) + 2);
    if (!*anchored)
        return ENOMEM;
    stpcpy(stpcpy(stpcpy(*anchored, folder), relative ? "/" : ""), path);
    return 0;
}

static const char *joined(const char *start, const char *rest)
{
    static _Thread_local char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s%s", start, rest) < (int)sizeof path ? path : NULL;
}

const char *kpick_default_cache_path(void)
{
    const char *chosen = secure_getenv("KPICK_CACHE");
    if (chosen && *chosen)
        return chosen;
    /* The XDG specification says to ignore a relative folder. */
    const char *folder = secure_getenv("XDG_CACHE_HOME");
    if (folder && *folder == '/')
        return joined(folder, "/kpick/cache.jsonl");
    const char *home = secure_getenv("HOME");
    return home && *home ? joined(home, "/.cache/kpick/cache.jsonl") : NULL;
}
