#include "support/build_id.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    uintptr_t code;
    build_id found;
} search;

static uint32_t digest(const char *bytes, size_t length)
{
    uint32_t hash = 0x811C9DC5U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x01000193U;
    return hash;
}

static uint32_t build_in_notes(const char *notes, size_t size, size_t alignment)
{
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t start = (at + sizeof note + note.n_namesz + alignment - 1) / alignment * alignment;
        if (note.n_type == NT_GNU_BUILD_ID && start + note.n_descsz <= size)
            return digest(notes + start, note.n_descsz);
        at = (start + note.n_descsz + alignment - 1) / alignment * alignment;
    }
    return 0;
}

static int look_in(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    search *wanted = user;
    bool holds_it = false;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        holds_it |= part->p_type == PT_LOAD &&
                    wanted->code - (object->dlpi_addr + part->p_vaddr) < part->p_memsz;
    }
    if (!holds_it)
        return 0;
    const char *name =
        *object->dlpi_name ? basename(object->dlpi_name) : program_invocation_short_name;
    wanted->found.object = digest(name, strlen(name));
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        /* The loader gives addresses as numbers. NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const char *start = (const char *)(object->dlpi_addr + part->p_vaddr);
        if (part->p_type == PT_NOTE)
            wanted->found.build += build_in_notes(start, part->p_memsz, part->p_align == 8 ? 8 : 4);
    }
    return 1;
}

build_id build_id_of(uintptr_t code)
{
    search wanted = {.code = code};
    dl_iterate_phdr(look_in, &wanted);
    return wanted.found;
}
