#include "evidence/crossovers/shortlist.h"

#include <stdlib.h>

#include "evidence/crossovers/walk.h"

enum { FEWEST_TO_MODEL = 4, MOST_WITHOUT_CROSSOVER = 3 };

typedef struct {
    size_t rank, axis;
} direction;

static int compare_at(const site *a, const site *b, size_t index)
{
    return (a->shape[index] > b->shape[index]) - (a->shape[index] < b->shape[index]);
}

static int compare_held(const site *a, const site *b, const direction *way)
{
    int order = 0;
    for (size_t i = 0; i < way->rank && order == 0; i++)
        order = i == way->axis ? 0 : compare_at(a, b, i);
    return order;
}

static int compare_along(const void *a, const void *b, void *way)
{
    return compare_at(a, b, ((const direction *)way)->axis);
}

static int compare_in_lines(const void *a, const void *b, void *way)
{
    int order = compare_held(a, b, way);
    return order ? order : compare_along(a, b, way);
}

/* A model's line speaks for all the shapes. */
static size_t shapes_behind(const line *each)
{
    return each->measured + each->predicted ? each->measured + each->predicted : SIZE_MAX;
}

static bool says_more(const line *a, const line *b)
{
    if ((a->stretch_count > 1) != (b->stretch_count > 1))
        return a->stretch_count > 1;
    return shapes_behind(a) != shapes_behind(b) ? shapes_behind(a) > shapes_behind(b)
                                                : a->time_ns > b->time_ns;
}

static void offer(shortlist *list, const line *found)
{
    if (found->stretch_count == 0)
        return;
    size_t at = list->count;
    for (; at > 0 && says_more(found, &list->lines[at - 1]); at--)
        list->lines[at] = list->lines[at - 1];
    list->lines[at] = *found;
    list->count += list->count < SHORTLIST_MAX_LINES;
}

/* Adds the sites on the lines that it offers to *covered. */
static bool offer_lines(survey *from, size_t axis, size_t shortest, size_t *covered, shortlist *out)
{
    direction way = {from->rank, axis};
    qsort_r(from->sites, from->count, sizeof *from->sites, compare_in_lines, &way);
    for (size_t start = 0, end = 0; start < from->count; start = end) {
        while (end < from->count && compare_held(&from->sites[start], &from->sites[end], &way) == 0)
            end++;
        line found;
        if (end - start < shortest)
            continue;
        if (!line_divide(from, axis, &from->sites[start], end - start, &found))
            return false;
        offer(out, &found);
        *covered += end - start;
    }
    return true;
}

bool shortlist_make(survey *from, shortlist *out)
{
    out->count = 0;
    int64_t typical[KPICK_MAX_RANK] = {0};
    size_t axes[KPICK_MAX_RANK], axis_count = 0, covered = 0;
    for (direction way = {from->rank, 0}; way.axis < from->rank; way.axis++) {
        qsort_r(from->sites, from->count, sizeof *from->sites, compare_along, &way);
        typical[way.axis] = from->sites[from->count / 2].shape[way.axis];
        if (compare_along(from->sites, &from->sites[from->count - 1], &way) != 0)
            axes[axis_count++] = way.axis;
    }
    /* Among many shapes some line up by chance. A line that counts is about a grid's side long. */
    for (size_t i = 0; i < axis_count; i++) {
        double side = pow((double)from->count, 1 / (double)axis_count);
        if (!offer_lines(from, axes[i], (size_t)fmax(2, 0.75 * side), &covered, out))
            return false;
    }
    bool is_scattered = 2 * covered < from->count && from->count >= FEWEST_TO_MODEL;
    if (is_scattered && out->count > 1)
        out->count = 1; /* such lines tell of few of the shapes */
    for (size_t i = 0; is_scattered && i < axis_count; i++) {
        line found;
        if (!walk_axis(from, typical, axes[i], &found))
            return false;
        offer(out, &found);
    }
    while (out->count > MOST_WITHOUT_CROSSOVER && out->lines[out->count - 1].stretch_count == 1)
        out->count--;
    return true;
}
