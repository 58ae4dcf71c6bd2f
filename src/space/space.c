#include "space/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool allows_shape(const int64_t *point, void *user)
{
    const shape_grid *view = user;
    return view->family->desc.allows(point, view->shape, view->family->desc.user);
}

grid grid_of(shape_grid *view)
{
    const kpick_space_desc *desc = &view->family->desc;
    return (grid){desc->parameters, desc->parameter_count, desc->allows ? allows_shape : NULL,
                  view};
}

point_name point_name_of(const space *family, const int64_t *point)
{
    point_name name;
    name.length = (size_t)snprintf(name.text, sizeof name.text, "%s", family->desc.name);
    for (size_t i = 0; i < family->desc.parameter_count && name.length < sizeof name.text; i++)
        name.length += (size_t)snprintf(name.text + name.length, sizeof name.text - name.length,
                                        "/%s%s%" PRId64,
                                        family->has_long_names ? "" : family->parameters[i].name,
                                        family->has_long_names ? "" : "=", point[i]);
    return name;
}

impl *point_create(const impl *listed, const int64_t *point)
{
    const space *family = space_of(listed);
    size_t bytes = family->desc.parameter_count * sizeof *point;
    point_name name = point_name_of(family, point);
    impl *made = calloc(1, sizeof *made + bytes + name.length + 1);
    if (!made)
        return NULL;
    made->point = memcpy(made + 1, point, bytes);
    made->desc =
        (kpick_impl_desc){.name = memcpy((char *)(made + 1) + bytes, name.text, name.length),
                          .version = listed->desc.version,
                          .run = family->desc.run,
                          .user = family->desc.user,
                          .release = family->desc.release};
    made->index = PROBE_INDEX;
    made->code = listed->code;
    made->family = listed;
    made->need = &made->own_need;
    return made;
}

bool point_pick(const impl *listed, const int64_t *shape, uint64_t seed,
                bool (*is_wanted)(const int64_t *point, const void *user), const void *user,
                int64_t *out)
{
    shape_grid view = {space_of(listed), shape};
    grid points = grid_of(&view);
    grid_tour tour = {.seed = seed};
    spot where;
    bool is_found = seed == 0 && grid_locate(&points, view.family->first, &where) &&
                    grid_allows(&points, &where);
    while (is_found || grid_tour_next(&points, &tour, UINT64_MAX, &where)) {
        grid_values(&points, &where, out);
        if (!is_wanted || is_wanted(out, user))
            return true;
        is_found = false;
    }
    return false;
}

impl *point_find(const kpick_op *op, const impl *listed, const int64_t *point)
{
    size_t bytes = listed->space->parameter_count * sizeof *point;
    impl *each = op->points;
    while (each && (each->family != listed || memcmp(each->point, point, bytes) != 0))
        each = each->next;
    return each;
}

bool point_enlist(kpick_op *op, impl *made)
{
    impl *newest = op->points;
    uint32_t index = newest ? newest->index + 1 : KPICK_MAX_IMPLS;
    if (points_are_full(op) || op_impl_named(op, made->desc.name))
        return false;
    made->index = index;
    made->next = newest;
    op->points = made;
    return true;
}

impl *point_get(kpick_op *op, const impl *listed, const int64_t *point)
{
    impl *found = point_find(op, listed, point);
    impl *made = found ? NULL : point_create(listed, point);
    if (made && point_enlist(op, made))
        return made;
    free(made);
    return found;
}

impl *point_get_named(kpick_op *op, const impl *listed, const char *name)
{
    shape_grid view = {space_of(listed), NULL};
    grid points = grid_of(&view);
    int64_t point[KPICK_MAX_PARAMETERS];
    const char *at = name;
    for (size_t i = 0; i < points.rank; i++) {
        at = strchr(at, '/');
        at = at && !view.family->has_long_names ? strchr(at, '=') : at;
        if (!at)
            return NULL;
        point[i] = strtoll(++at, NULL, 10);
    }
    spot where;
    return grid_locate(&points, point, &where) &&
                   strcmp(point_name_of(view.family, point).text, name) == 0
               ? point_get(op, listed, point)
               : NULL;
}
