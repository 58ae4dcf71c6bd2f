#include "search/grid.h"

#include <stdlib.h>

#include "support/random.h"

enum { TOUR_BITS = 22 };

static int compare_values(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

size_t grid_sort_values(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

bool grid_locate(const grid *space, const int64_t *point, spot *out)
{
    for (size_t i = 0; i < space->rank; i++) {
        const kpick_parameter *each = &space->parameters[i];
        size_t low = 0;
        for (size_t high = each->count - 1; low < high;) {
            size_t middle = (low + high) / 2;
            if (each->values[middle] < point[i])
                low = middle + 1;
            else
                high = middle;
        }
        if (each->values[low] != point[i])
            return false;
        out->at[i] = (uint32_t)low;
    }
    return true;
}

void grid_values(const grid *space, const spot *where, int64_t *point)
{
    for (size_t i = 0; i < space->rank; i++)
        point[i] = space->parameters[i].values[where->at[i]];
}

bool grid_allows(const grid *space, const spot *where)
{
    int64_t point[KPICK_MAX_PARAMETERS];
    grid_values(space, where, point);
    return !space->allows || space->allows(point, space->user);
}

uint64_t grid_hash(const grid *space, const spot *where)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < space->rank; i++)
        hash = random_next(&(uint64_t){hash + where->at[i]});
    return hash | 1;
}

/* A permutation of the numbers of that many bits. */
static uint64_t scramble(uint64_t number, unsigned bits, uint64_t seed)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (int round = 0; round < 4; round++) {
        uint64_t key = random_next(&seed);
        number = (number * (key | 1) + (key >> 32)) & mask;
        number ^= number >> (bits / 2 + 1);
    }
    return number;
}

bool grid_tour_next(const grid *space, grid_tour *tour, uint64_t most_steps, spot *out)
{
    double size = 1;
    for (size_t i = 0; i < space->rank; i++)
        size *= (double)space->parameters[i].count;
    unsigned bits = 0;
    while (bits < TOUR_BITS && (double)(UINT64_C(1) << bits) < size)
        bits++;
    bool is_whole = size <= (double)(UINT64_C(1) << bits);

    /* A larger grid is drawn from at random, for as long as that goes on finding points. */
    uint64_t end = (is_whole ? 0 : tour->last_find) + (UINT64_C(1) << (is_whole ? bits : bits + 1));
    for (; most_steps > 0 && tour->steps < end; most_steps--) {
        uint64_t number = is_whole ? scramble(tour->steps, bits, tour->seed) : tour->steps;
        tour->steps++;
        if (is_whole && (double)number >= size)
            continue;
        uint64_t random = tour->seed ^ random_next(&(uint64_t){number});
        for (size_t i = 0; i < space->rank; i++) {
            uint32_t count = (uint32_t)space->parameters[i].count;
            out->at[i] = is_whole ? (uint32_t)(number % count) : random_below(&random, count);
            number /= count;
        }
        if (grid_allows(space, out))
            return true;
    }
    return false;
}
