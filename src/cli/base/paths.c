#include <libgen.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "cli/base/base.h"

const char *own_program_path(void)
{
    union {
        unsigned long entry;
        const char *path;
    } program = {getauxval(AT_EXECFN)};
    return program.path ? program.path : "/proc/self/exe";
}

static int obstacle_to_writing(const char *path)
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

/* Lists of {role, path}. */
static json_t *inputs, *outputs;

static void refuse_any(const json_t *claims, const char *role, const char *path)
{
    FOR_ITEMS (each, claims)
        if (!same(text_in(each, "role"), role) && is_same_file(text_in(each, "path"), path))
            refuse("%s \"%.400s\" and %s \"%.400s\" are one file; give each its own", role, path,
                   text_in(each, "role"), text_in(each, "path"));
}

static void claim(json_t **claims, const char *role, const char *path)
{
    if (is_same_file("/dev/stdout", path))
        refuse("%s \"%.400s\" and standard output are one file; give each its own", role, path);
    refuse_any(outputs, role, path);
    *claims = list_with(*claims ? *claims : json_array(),
                        json_pack("{ss so}", "role", role, "path", json_string_nocheck(path)));
}

void claim_input(const char *role, const char *path)
{
    claim(&inputs, role, path);
}

void claim_output(const char *role, const char *path)
{
    refuse_any(inputs, role, path);
    claim(&outputs, role, path);
}

void check_writable(const char *role, const char *path, bool is_cache)
{
    int obstacle = obstacle_to_writing(path);
    if (obstacle && !(is_cache && obstacle == ENOENT))
        refuse("%s \"%.600s\": %s", role, path, strerror(obstacle));
}

void prepare_output(const char *role, const char *path)
{
    *trouble_place = '\0';
    check_writable(role, path, false);
    claim_output(role, path);
}

void read_input_path(const option_spec *option, const char *text)
{
    claim_input(option->name, text);
    read_text(option, text);
}

void read_output_path(const option_spec *option, const char *text)
{
    prepare_output(option->name, text);
    read_text(option, text);
}
