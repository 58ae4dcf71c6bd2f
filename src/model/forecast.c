/* Quick predictions. The parts of a cost that add up over a shape's integers are summed into tables
 * whenever the model changes, and the points are laid out by impl, four at a time. */
#include <stdlib.h>

#include "model/state.h"

static bool reserve_impl(forecast *quick, uint32_t impl)
{
    if (impl < quick->impl_count)
        return true;
    void *impls = realloc(quick->impls, (impl + 1) * sizeof *quick->impls);
    if (!impls)
        return false;
    quick->impls = impls;
    memset(quick->impls + quick->impl_count, 0,
           (impl + 1 - quick->impl_count) * sizeof *quick->impls);
    quick->impl_count = impl + 1;
    return true;
}

bool forecast_reserve(model *costs, uint32_t impl)
{
    forecast *quick = &costs->quick;
    if (quick->row_count + 2 > quick->row_room) {
        impl_forecast *rows = realloc(quick->rows, (quick->row_count + 2) * sizeof *rows);
        if (!rows)
            return false;
        quick->rows = rows;
        quick->row_room = quick->row_count + 2;
    }
    size_t blocks = costs->room / LANES + quick->row_room;
    if (blocks > quick->block_room) {
        lanes *grown = realloc(quick->blocks, blocks * (1 + costs->rank) * sizeof *grown);
        if (!grown)
            return false;
        quick->blocks = grown;
        quick->block_room = blocks;
    }
    return reserve_impl(quick, impl);
}

void forecast_free(forecast *quick)
{
    free(quick->impls);
    free(quick->rows);
    free(quick->blocks);
}

/* Gives each impl that has points a row and its blocks, all empty. */
static void assign_rows(model *costs)
{
    forecast *quick = &costs->quick;
    for (uint32_t i = 0; i < quick->impl_count; i++)
        quick->impls[i].row = 0;
    quick->rows[0] = (impl_forecast){0};
    quick->row_count = 1;
    for (size_t i = 0; i < costs->count; i++) {
        uint16_t *index = &quick->impls[costs->points[i].impl].row;
        if (!*index) {
            *index = (uint16_t)quick->row_count;
            quick->rows[quick->row_count++] = (impl_forecast){0};
        }
        quick->rows[*index].points++;
    }
    uint32_t blocks = 0;
    for (impl_forecast *each = quick->rows; each < quick->rows + quick->row_count; each++) {
        each->first_block = blocks;
        blocks += (each->points + LANES - 1) / LANES;
        each->points = 0;
    }
    /* An empty lane weighs nothing, and lies far from any shape. */
    for (size_t i = 0; i < blocks * (1 + costs->rank); i++)
        quick->blocks[i] = (lanes){1, 1, 1, 1} * (i % (1 + costs->rank) ? 1e3F : 0);
}

static void add_point(model *costs, size_t index)
{
    forecast *quick = &costs->quick;
    const point *at = &costs->points[index];
    const double *settings = costs->settings, weight = costs->weights[index];
    impl_forecast *shared = quick->rows, *own = &quick->rows[quick->impls[at->impl].row];
    lanes *block = quick->blocks + (own->first_block + own->points / LANES) * (1 + costs->rank);
    uint32_t lane = own->points++ % LANES;
    block[0][lane] = (float)weight;
    shared->level += SHARED_LEVEL * weight;
    own->level += settings[OWN_LEVEL] * weight;
    for (size_t i = 0; i < costs->rank; i++) {
        block[1 + i][lane] = at->place[i] * quick->scales[i];
        shared->slopes[i] += SHARED_SLOPE * weight * (double)at->place[i];
        own->slopes[i] += settings[OWN_SLOPE] * weight * (double)at->place[i];
        own->steps[i][at->aligned[i]] += (float)(settings[OWN_ALIGNED] * weight);
    }
}

/* From the weight at each alignment, to the sum of the steps up to it. */
static void sum_steps(float *steps)
{
    for (size_t i = MOST_ALIGNED; i > 1; i--)
        steps[i - 1] += steps[i];
    steps[0] = 0;
    for (size_t i = 1; i <= MOST_ALIGNED; i++)
        steps[i] += steps[i - 1];
}

void forecast_update(model *costs)
{
    forecast *quick = &costs->quick;
    for (size_t i = 0; i < costs->rank; i++)
        quick->scales[i] = (float)costs->settings[FIRST_WEIGHT + i];
    assign_rows(costs);
    for (size_t i = 0; i < costs->count; i++)
        add_point(costs, i);
    for (const point *each = costs->points; each < costs->points + costs->count; each++) {
        impl_forecast *own = &quick->rows[quick->impls[each->impl].row];
        own->is_hearsay = own->points == 1 && each->noise >= MODEL_ONE_RUN_NOISE;
    }
    for (impl_forecast *each = quick->rows + 1; each < quick->rows + quick->row_count; each++)
        for (size_t i = 0; i < costs->rank; i++)
            sum_steps(each->steps[i]);
}

typedef int32_t lane_bits __attribute__((vector_size(sizeof(lanes))));

/* Sums local_likeness of each of the impl's points, times its weight. *support counts those that
 * are close. Inlined, so that a constant rank unrolls it. */
__attribute__((always_inline)) static inline float sum_nearby(const forecast *quick,
                                                              const impl_forecast *own,
                                                              const lanes *here, size_t rank,
                                                              float *support)
{
    lanes sum = {0}, near = {0};
    const lanes *block = quick->blocks + own->first_block * (1 + rank);
    for (uint32_t done = 0; done < own->points; done += LANES, block += 1 + rank) {
        lanes distance = {1, 1, 1, 1};
#pragma GCC unroll 4
        for (size_t i = 0; i < rank; i++)
            distance += (lanes)((lane_bits)(block[1 + i] - here[i]) & INT32_MAX);
        lanes alike = 1 / distance;
        sum += block[0] * alike;
        alike *= alike;
        alike *= alike;
        near += alike * alike;
    }
    *support = near[0] + near[1] + near[2] + near[3];
    return sum[0] + sum[1] + sum[2] + sum[3];
}

static double sum_trend(const impl_forecast *own, const point *at, size_t rank)
{
    double sum = own->level;
    for (size_t i = 0; i < rank; i++)
        sum += own->slopes[i] * (double)at->place[i] + (double)own->steps[i][at->aligned[i]];
    return sum;
}

void model_predict(const model *costs, const int64_t *shape, prediction *first, size_t count,
                   size_t stride)
{
    const forecast *quick = &costs->quick;
    size_t rank = costs->rank;
    point at;
    point_locate(costs, shape, &at);
    lanes here[MODEL_MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        here[i] = (lanes){1, 1, 1, 1} * (at.place[i] * quick->scales[i]);

    float nearby[MODEL_MAX_POINTS + 1], support[MODEL_MAX_POINTS + 1];
    support[0] = 0;
    double shared = usual_cost(costs, &at) + sum_trend(quick->rows, &at, rank);
    nearby[0] = 0;
    for (uint32_t i = 1; i < quick->row_count; i++) {
        nearby[i] = rank == 3 ? sum_nearby(quick, &quick->rows[i], here, 3, &support[i])
                              : sum_nearby(quick, &quick->rows[i], here, rank, &support[i]);
        shared += costs->settings[SHARED_LOCAL] * (double)nearby[i];
    }
    for (size_t i = 0; i < count; i++) {
        prediction *each = prediction_at(first, i, stride);
        uint32_t index = each->impl < quick->impl_count ? quick->impls[each->impl].row : 0;
        const impl_forecast *own = &quick->rows[index];
        double part =
            sum_trend(own, &at, rank) + costs->settings[OWN_LOCAL] * (double)nearby[index];
        each->cost = (float)(shared + (index ? part : 0));
        each->risk = each->doubt =
            index ? sqrtf((float)costs->settings[OWN_LOCAL] / (1 + 4 * support[index])) : 3;
        each->pull = 1;
        each->points_of_kind = UINT8_MAX;
        each->is_blind = index == 0;
        each->is_hearsay = index && own->is_hearsay;
        each->overrun = index ? quick->impls[each->impl].overrun : 0;
    }
}
