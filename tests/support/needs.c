#include "support/needs.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/testing.h"

static void need(bool is_present, const char *what)
{
    if (is_present)
        return;
    print_message("needs %s\n", what);
    skip();
}

bool is_built(const char *feature)
{
    const char *build = getenv("KPICK_TEST_BUILD");
    char path[PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s/tests/features", build ? build : "build");
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    bool found = false;
    while (!found && fscanf(file, "%63[^\n]\n", line) == 1)
        found = strcmp(line, feature) == 0;
    fclose(file);
    return found;
}

void need_built(const char *feature)
{
    need(is_built(feature), feature);
}

void need_kernels(const char *arch)
{
    char feature[32];
    snprintf(feature, sizeof feature, "%s kernels", arch);
    need_built(feature);
}

void need_lavapipe(void)
{
    need_built("vulkan");
    glob_t found;
    bool is_present = glob("/usr/share/vulkan/icd.d/lvp_icd*.json", 0, NULL, &found) == 0;
    globfree(&found);
    need(is_present, "lavapipe");
}

void need_stall_counter(void)
{
    char text[80] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    bool counts = file && fgets(text, sizeof text, file) && strcmp(text, "0 0 0\n") != 0;
    if (file)
        fclose(file);
    need(counts, "a kernel that counts stalls");
}
