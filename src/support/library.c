#include "support/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* The loader's message, less the name that it starts with. */
static const char *loader_fault(const char *name)
{
    const char *fault = dlerror();
    if (!fault)
        return "no reason given";
    size_t length = strlen(name);
    if (strncmp(fault, name, length) == 0 && strncmp(fault + length, ": ", 2) == 0)
        fault += length + 2;
    const char *opening = "cannot open shared object file: ";
    return strncmp(fault, opening, strlen(opening)) == 0 ? fault + strlen(opening) : fault;
}

void *library_open(const char *const *names, char *reason, size_t reason_size)
{
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            return library;
    }
    snprintf(reason, reason_size, "cannot load");
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_LAZY | RTLD_LOCAL);
        if (library)
            return library;
        size_t used = strlen(reason);
        snprintf(reason + used, reason_size - used, "%s %s (%s)", name == names ? "" : " or", *name,
                 loader_fault(*name));
    }
    return NULL;
}

kpick_function library_function(void *library, const char *name)
{
    union {
        void *object;
        kpick_function function;
    } symbol = {dlsym(library, name)};
    return symbol.function;
}
