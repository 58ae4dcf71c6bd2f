#include "cli/base/paths.h"

#include <errno.h>
#include <jansson.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/records.h"
#include "cli/base/values.h"
#include "support/error.h"

const char *own_program_path(void)
{
    union {
        unsigned long entry;
        const char *path;
    } program = {getauxval(AT_EXECFN)};
    return program.path ? program.path : "/proc/self/exe";
}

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

typedef struct {
    char text[2 * PATH_MAX];
} long_path;

/* As realpath, but files and folders that do not exist yet count as if they did. */
static long_path resolve(const char *path)
{
    enum { MAX_LINKS = 40 };
    long_path done = {""}, to_do, target = {""};
    if (*path != '/' && !getcwd(target.text, PATH_MAX))
        *target.text = '\0';
    snprintf(to_do.text, sizeof to_do.text, "%.*s/%s", PATH_MAX, target.text, path);
    char *rest = to_do.text;
    for (int links = 0; rest;) {
        const char *name = strsep(&rest, "/");
        char *end = strchr(done.text, '\0');
        if (strcmp(name, "..") == 0 && *done.text)
            *strrchr(done.text, '/') = '\0';
        if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        snprintf(end, sizeof done.text - (size_t)(end - done.text), "/%s", name);
        ssize_t length = readlink(done.text, target.text, PATH_MAX);
        if (length <= 0 || ++links > MAX_LINKS)
            continue;
        *(*target.text == '/' ? done.text : end) = '\0';
        snprintf(target.text + length, PATH_MAX, "/%s", rest ? rest : "");
        to_do = target;
        rest = to_do.text;
    }
    return done;
}

/* A device or a pipe, such as /dev/null, has nothing to lose. */
static bool is_same_file(const char *path, const char *other)
{
    long_path first = resolve(path), second = resolve(other);
    struct stat one, two;
    if (stat(path, &one) != 0 && stat(first.text, &one) != 0)
        return strcmp(first.text, second.text) == 0;
    return (stat(other, &two) == 0 || stat(second.text, &two) == 0) && S_ISREG(one.st_mode) &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

/* Lists of {role, path}, which last as long as the command. */
static json_t *inputs, *outputs;

static kpick_status refuse_any(const json_t *claims, const char *role, const char *path)
{
    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *each = json_array_get(claims, i);
        if (strcmp(text_in(each, "role"), role) != 0 && is_same_file(text_in(each, "path"), path))
            return error_set(KPICK_ERROR_INVALID,
                             "%s \"%.400s\" and %s \"%.400s\" are one file; give each its own",
                             role, path, text_in(each, "role"), text_in(each, "path"));
    }
    return KPICK_OK;
}

static kpick_status claim(json_t **claims, const char *role, const char *path)
{
    if (is_same_file("/dev/stdout", path))
        return error_set(KPICK_ERROR_INVALID,
                         "%s \"%.400s\" and standard output are one file; give each its own", role,
                         path);
    kpick_status status = refuse_any(outputs, role, path);
    if (status != KPICK_OK)
        return status;
    *claims = *claims ? *claims : json_array();
    json_t *added = json_pack("{ss so}", "role", role, "path", json_string_nocheck(path));
    return json_array_append_new(*claims, added) == 0 ? KPICK_OK : error_no_memory("noting a file");
}

kpick_status claim_input(const char *role, const char *path)
{
    return claim(&inputs, role, path);
}

kpick_status claim_output(const char *role, const char *path)
{
    kpick_status status = refuse_any(inputs, role, path);
    return status ? status : claim(&outputs, role, path);
}

kpick_status prepare_output(const char *role, const char *path)
{
    int obstacle = obstacle_to_writing(path);
    return obstacle
               ? error_set(KPICK_ERROR_INVALID, "%s \"%.600s\": %s", role, path, strerror(obstacle))
               : claim_output(role, path);
}

kpick_status read_input_path(const option_spec *option, const char *text, void *field)
{
    kpick_status status = claim_input(option->name, text);
    return status ? status : read_text(option, text, field);
}

kpick_status read_output_path(const option_spec *option, const char *text, void *field)
{
    int obstacle = obstacle_to_writing(text);
    kpick_status status = obstacle ? error_set(KPICK_ERROR_INVALID, "%s", strerror(obstacle))
                                   : claim_output(option->name, text);
    return status ? status : read_text(option, text, field);
}
