#include "cli/check/build.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>

#include "cache/fingerprint.h"
#include "cli/base/paths.h"
#include "cli/workshop/workshop.h"
#include "support/error.h"

static kpick_status add_digest(json_t *digests, const char *name, const char *path)
{
    FILE *file = fopen(path, "re");
    char block[16384];
    uint64_t hash = 0;
    for (size_t length; file && (length = fread(block, 1, sizeof block, file)) > 0;)
        hash = hash_bytes(hash, block, length);
    int error = file && !ferror(file) ? 0 : errno;
    if (file)
        fclose(file);
    if (error)
        return error_set(KPICK_ERROR_INVALID, "cannot read %.900s: %s", path, strerror(error));
    snprintf(block, sizeof block, "%s", name);
    text_make_printable(block);
    return json_object_set_new(digests, block, json_sprintf("%016" PRIx64, hash)) == 0
               ? KPICK_OK
               : error_no_memory("identifying the build");
}

/* These may differ between the machines of one run, as their drivers do. */
static bool is_the_systems(const char *path)
{
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

kpick_status build_describe(const char *plugin, json_t *digests)
{
    kpick_status status = add_digest(digests, "kpick", own_program_path());
    if (status != KPICK_OK || !plugin)
        return status;
    void *library = workshop_load_plugin(plugin);
    const struct link_map *loaded = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0)
        return KPICK_ERROR_INVALID;
    status = add_digest(digests, "plugin", loaded->l_name);
    while (status == KPICK_OK && (loaded = loaded->l_next))
        if (strchr(loaded->l_name, '/') && !is_the_systems(loaded->l_name))
            status = add_digest(digests, strrchr(loaded->l_name, '/') + 1, loaded->l_name);
    return status;
}
