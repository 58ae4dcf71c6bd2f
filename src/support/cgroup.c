#include "support/cgroup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/system_file.h"

static bool lists_cpu(const char *controllers)
{
    char padded[256];
    snprintf(padded, sizeof padded, ",%.250s,", controllers);
    return strstr(padded, ",cpu,") != NULL;
}

/* A container may see only the last levels' files, at the top of its mount. */
void cgroup_visit(const char *root, void (*visit)(const char *folder, void *user), void *user)
{
    char groups[4096], *rest = groups, *group = NULL, *folder;
    const char *mount = "";
    read_system_file(groups, sizeof groups, "%s/proc/self/cgroup", root);
    /* Each line is "id:controllers:path", and v2's has no controllers. */
    for (char *line; !*mount && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || lists_cpu(controllers))) {
            group = strcmp(line, "/") == 0 ? line + 1 : line;
            mount = *controllers ? "/cpu" : "";
        }
    }
    if (!group || asprintf(&folder, "%s/sys/fs/cgroup%s%s", root, mount, group) < 0)
        return;
    char *top = folder + strlen(folder) - strlen(group);
    for (char *end = top + strlen(top); end; end = strrchr(top, '/')) {
        *end = '\0';
        visit(folder, user);
    }
    free(folder);
}

/* v2 has both numbers in one file. No quota is "max" there, and -1 in v1. */
static void take_quota(const char *folder, void *least)
{
    char quota[64], period[32];
    if (!read_system_file(quota, sizeof quota, "%s/cpu.max", folder))
        read_system_file(quota, sizeof quota, "%s/cpu.cfs_quota_us", folder);
    read_system_file(period, sizeof period, "%s/cpu.cfs_period_us", folder);
    const char *space = strchr(quota, ' ');
    double quota_us = leading_number(quota), period_us = leading_number(space ? space + 1 : period);
    if (quota_us > 0 && period_us > 0)
        *(double *)least = fmin(*(double *)least, ceil(quota_us / period_us));
}

int cgroup_quota_cpus(const char *root)
{
    double least = INT_MAX;
    cgroup_visit(root, take_quota, &least);
    return (int)least;
}
