/* The public functions. */
#include <stdio.h>

#include "dispatch/lifetime.h"
#include "space/finalists.h"
#include "space/hunt.h"
#include "space/logbook.h"
#include "space/shortlist.h"
#include "support/random.h"
#include "support/sized.h"
#include "support/text.h"

static const space_hooks hooks = {
    shortlist_for, shortlist_find_another, point_get_named, hunt_is_due,
    hunt_run,      finalists_note_winner,  logbook_store,   finalists_readmit,
};

/* A space with its copies of what the caller gave. */
typedef struct {
    space family;
    int64_t values[];
} space_block;

static const char *name_fault(const char *name)
{
    const char *fault = text_name_fault(name);
    return fault ? fault : strpbrk(name, "/=") ? "holds a '/' or '='" : NULL;
}

static kpick_status check_parameter(const kpick_space_desc *desc, const kpick_parameter *which)
{
    const char *fault = name_fault(which->name);
    for (const kpick_parameter *each = desc->parameters; !fault && each < which; each++)
        fault = strcmp(each->name, which->name) == 0 ? "is taken by another" : NULL;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "the name of parameter %td of the space \"%s\" %s",
                         which - desc->parameters, desc->name, fault);
    if (!which->values || which->count == 0 || which->count > KPICK_MAX_VALUES)
        return error_set(which->count > KPICK_MAX_VALUES ? KPICK_ERROR_LIMIT : KPICK_ERROR_INVALID,
                         "the parameter \"%s\" of the space \"%s\" needs 1 to %u values",
                         which->name, desc->name, KPICK_MAX_VALUES);
    return KPICK_OK;
}

static kpick_status check_space(const kpick_space_desc *desc)
{
    const char *fault = name_fault(desc->name);
    size_t count = desc->parameter_count;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "the space's name \"%.*s\" %s", KPICK_MAX_NAME,
                         desc->name ? desc->name : "", fault);
    if (!desc->parameters || count == 0 || count > KPICK_MAX_PARAMETERS)
        return error_set(count > KPICK_MAX_PARAMETERS ? KPICK_ERROR_LIMIT : KPICK_ERROR_INVALID,
                         "the space \"%s\" needs 1 to %d parameters", desc->name,
                         KPICK_MAX_PARAMETERS);
    if (!desc->prepare)
        return error_set(KPICK_ERROR_INVALID,
                         "the space \"%s\" needs a prepare hook, which alone is told the point",
                         desc->name);
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < count && status == KPICK_OK; i++)
        status = check_parameter(desc, &desc->parameters[i]);
    return status;
}

/* A value that is listed twice counts once. Gives the parameter's part of the grid's digest. */
static uint64_t copy_parameter(const kpick_parameter *from, int64_t *values, char *name,
                               kpick_parameter *to)
{
    memcpy(values, from->values, from->count * sizeof *values);
    *to = (kpick_parameter){memcpy(name, from->name, strlen(from->name) + 1), values,
                            grid_sort_values(values, from->count)};
    uint64_t digest = 0;
    while (*name)
        digest = random_next(&digest) + (unsigned char)*name++;
    for (size_t i = 0; i < to->count; i++)
        digest = random_next(&digest) + (uint64_t)values[i];
    return random_next(&digest);
}

/* One allocation, for free(). NULL for lack of memory. */
static space *copy_space(const kpick_space_desc *desc)
{
    size_t count = 0, name_bytes = strlen(desc->name) + 1;
    for (size_t i = 0; i < desc->parameter_count; i++) {
        count += desc->parameters[i].count;
        name_bytes += strlen(desc->parameters[i].name) + 1;
    }
    space_block *block = calloc(1, sizeof *block + count * sizeof(int64_t) + name_bytes);
    if (!block)
        return NULL;
    space *family = &block->family;
    int64_t *values = block->values;
    char *name = (char *)(values + count);
    family->desc = *desc;
    family->desc.name = memcpy(name, desc->name, strlen(desc->name));
    family->desc.version = NULL;
    family->desc.parameters = family->parameters;
    for (size_t i = 0; i < desc->parameter_count; i++) {
        name += strlen(name) + 1;
        family->first[i] = desc->parameters[i].values[0];
        family->grid += copy_parameter(&desc->parameters[i], values, name, &family->parameters[i]);
        values += desc->parameters[i].count;
    }
    return family;
}

static bool names_fit(const space *family)
{
    int64_t widest[KPICK_MAX_PARAMETERS];
    for (size_t i = 0; i < family->desc.parameter_count; i++) {
        const kpick_parameter *each = &family->parameters[i];
        int64_t low = each->values[0], high = each->values[each->count - 1];
        widest[i] =
            snprintf(NULL, 0, "%lld", (long long)low) > snprintf(NULL, 0, "%lld", (long long)high)
                ? low
                : high;
    }
    return point_name_of(family, widest).length <= KPICK_MAX_NAME;
}

static void destroy_space(void *user)
{
    space *family = user;
    if (family->desc.destroy)
        family->desc.destroy(family->desc.user);
    logbook_clear(family);
    free(family->wrong.slots);
    free(family);
}

kpick_status kpick_op_add_space(kpick_op *op, const kpick_space_desc *desc)
{
    if (!op || !desc)
        return error_null(__func__, op ? "desc" : "op");
    kpick_space_desc whole;
    kpick_status status = SIZED_READ(kpick_space_desc, desc, run, &whole);
    status = status ? status : check_space(&whole);
    if (status != KPICK_OK)
        return status;
    space *family = copy_space(&whole);
    if (!family)
        return error_no_memory("adding a space");
    family->has_long_names = !names_fit(family);
    kpick_impl_desc listed = {sizeof listed, whole.name,     whole.version,
                              whole.run,     .user = family, .destroy = destroy_space};
    status = names_fit(family)
                 ? op_add(op, &listed, &family->desc, &hooks)
                 : error_set(KPICK_ERROR_LIMIT,
                             "the name of the space \"%s\" and a point's values take over %d bytes",
                             whole.name, KPICK_MAX_NAME);
    if (status != KPICK_OK)
        free(family);
    return status;
}

const int64_t *kpick_winning_point(kpick_op *op, const int64_t *shape)
{
    const char *name = kpick_winner(op, shape);
    return name ? op_impl_named(op, name)->point : NULL;
}
