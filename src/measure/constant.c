/* The packed forms of a constant. */
#include <kpick/constant.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <utlist.h>

#include "measure/excuse.h"
#include "support/error.h"
#include "support/lock.h"
#include "support/sized.h"

enum { FORMS_ALWAYS_KEPT = 2, MOST_FORMS = 64, LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

typedef struct form {
    struct form *prev, *next;
    kpick_packing how; /* its key points below */
    int64_t key[KPICK_MAX_RANK];
    void *packed;
    size_t holds;
} form;

struct kpick_constant {
    const void *data;
    size_t bytes;
    pthread_mutex_t *lock;
    form *forms; /* the latest first */
};

kpick_status kpick_constant_create(const void *data, size_t bytes, kpick_constant **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    if (!data && bytes)
        return error_null(__func__, "data");
    if (!(*out = malloc(sizeof **out)))
        return error_no_memory("creating a constant");
    **out = (kpick_constant){.data = data, .bytes = bytes, .lock = lock_from_pool()};
    return KPICK_OK;
}

static void free_forms(form *first)
{
    for (form *next; first; first = next) {
        next = first->next;
        free(first->packed);
        free(first);
    }
}

void kpick_constant_destroy(kpick_constant *constant)
{
    free_forms(constant ? constant->forms : NULL);
    free(constant);
}

const void *kpick_constant_data(const kpick_constant *constant, size_t *bytes)
{
    if (bytes)
        *bytes = constant ? constant->bytes : 0;
    return constant ? constant->data : NULL;
}

static bool is_same(const kpick_packing *a, const kpick_packing *b)
{
    return a->pack == b->pack && a->bytes == b->bytes && a->key_count == b->key_count &&
           (!a->key_count || memcmp(a->key, b->key, a->key_count * sizeof *a->key) == 0);
}

static void unlink_form(kpick_constant *constant, form *which)
{
    DL_DELETE(constant->forms, which);
}

/* Holds the form if it is there, and else `made`, unless that is NULL. */
static form *hold(kpick_constant *constant, const kpick_packing *how, form *made)
{
    pthread_mutex_lock(constant->lock);
    form *found = constant->forms;
    while (found && !is_same(&found->how, how))
        found = found->next;
    if (found)
        unlink_form(constant, found);
    found = found ? found : made;
    if (found) {
        DL_PREPEND(constant->forms, found);
        found->holds++;
    }
    pthread_mutex_unlock(constant->lock);
    return found;
}

/* Large forms are streamed from memory, which huge pages make faster. */
static form *make_form(const kpick_constant *constant, const kpick_packing *how)
{
    form *made = calloc(1, sizeof *made);
    bool is_large = how->bytes >= HUGE_PAGE_BYTES;
    if (!made || posix_memalign(&made->packed, is_large ? HUGE_PAGE_BYTES : LINE_BYTES,
                                how->bytes ? how->bytes : 1) != 0) {
        free(made);
        return NULL;
    }
    if (is_large)
        madvise(made->packed, how->bytes, MADV_HUGEPAGE);
    made->how = *how;
    made->how.key = made->key;
    for (size_t i = 0; i < how->key_count; i++)
        made->key[i] = how->key[i];
    how->pack(constant->data, made->packed, how->user);
    return made;
}

const void *kpick_constant_hold(kpick_constant *constant, const kpick_packing *packing)
{
    kpick_packing how;
    if (SIZED_READ(kpick_packing, packing, bytes, &how) != KPICK_OK)
        return NULL;
    if (!constant || !how.pack || how.key_count > KPICK_MAX_RANK || (how.key_count && !how.key)) {
        error_record("kpick_constant_hold needs a constant, `pack`, and at most 16 keys");
        return NULL;
    }
    form *found = hold(constant, &how, NULL);
    if (found)
        return found->packed;

    uint64_t start_ns = excuse_clock_ns();
    form *made = make_form(constant, &how);
    found = hold(constant, &how, made);
    if (found != made)
        free_forms(made);
    kpick_excuse(excuse_clock_ns() - start_ns, true);
    if (!found)
        error_record("out of memory while packing a constant");
    return found ? found->packed : NULL;
}

void kpick_constant_release(kpick_constant *constant, const void *packed)
{
    if (!constant || !packed)
        return;
    form *dropped = NULL;
    size_t count = 0, bytes = 0;
    pthread_mutex_lock(constant->lock);
    for (form *each = constant->forms, *next; each; each = next) {
        next = each->next;
        each->holds -= each->packed == packed && each->holds > 0;
        bytes += each->how.bytes;
        if (++count > FORMS_ALWAYS_KEPT && (bytes / 2 > constant->bytes || count > MOST_FORMS) &&
            !each->holds) {
            unlink_form(constant, each);
            LL_PREPEND(dropped, each);
        }
    }
    pthread_mutex_unlock(constant->lock);
    free_forms(dropped);
}
