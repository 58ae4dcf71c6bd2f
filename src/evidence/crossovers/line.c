/* The stretches are those that lose least to each shape's own choice, when each crossover has a
 * price. So a near tie, or one step of a tile's staircase, does not pay for its two. */
#include "evidence/crossovers/line.h"

#include <stdlib.h>
#include <string.h>

/* The best way to cover the sites up to one: what it loses, and its last stretch. */
typedef struct {
    double loss;
    size_t start;
    uint32_t impl;
} cover;

typedef struct {
    size_t axis, count;
    const site *sites;
    uint32_t impl_count;
    cover *best; /* for each site */
} division;

static double loss_at(const site *here, uint32_t impl)
{
    const double if_unknown = 0.25, most = 1;
    if (isinf(here->costs[impl]))
        return HUGE_VAL;
    if (impl == here->choice)
        return 0;
    double behind = (double)(here->costs[impl] - here->costs[here->choice]);
    /* A tie costs just enough to place a crossover that something else pays for. */
    return isnan(behind) ? if_unknown : behind < (double)NEAR_TIE ? 1e-5 : fmin(behind, most);
}

static double place_at(const division *self, size_t index)
{
    return place_of(self->sites[index].shape[self->axis]);
}

/* Half by its share of the shapes, and half by its share of the logarithmic axis. */
static double weight_at(const division *self, size_t index)
{
    size_t last = self->count - 1;
    double span = place_at(self, last) - place_at(self, 0), even = 1 / (double)self->count;
    double width =
        (place_at(self, index + (index < last)) - place_at(self, index - (index > 0))) / 2;
    return span > 0 ? (even + width / span) / 2 : even;
}

/* Gives the number of stretches, or SIZE_MAX if some site has no impl. */
static size_t cover_all(const division *self, double price)
{
    cover ending_in[SURVEY_MAX_IMPLS] = {0};
    for (size_t i = 0; i < self->count; i++) {
        double weight = weight_at(self, i), afresh = i ? self->best[i - 1].loss + price : 0;
        self->best[i] = (cover){.loss = HUGE_VAL};
        for (uint32_t impl = 0; impl < self->impl_count; impl++) {
            cover *each = &ending_in[impl];
            if (afresh <= each->loss)
                *each = (cover){afresh, i, impl};
            each->loss += weight * loss_at(&self->sites[i], impl);
            if (each->loss < self->best[i].loss)
                self->best[i] = *each;
        }
        if (isinf(self->best[i].loss))
            return SIZE_MAX;
    }
    size_t stretches = 0;
    for (size_t end = self->count; end > 0; end = self->best[end - 1].start)
        stretches++;
    return stretches;
}

/* The last size before `to` overtakes `from`, if log time is straight in log size. With a time
 * missing, an impl keeps to the sizes at which it is known to serve. */
static int64_t cross(const site *before, size_t axis, uint32_t from, uint32_t to)
{
    const site *after = before + 1;
    int64_t least = before->shape[axis], next = after->shape[axis];
    double lead = (double)(before->costs[to] - before->costs[from]);
    double lag = (double)(after->costs[from] - after->costs[to]);
    if (!isfinite(lead) || !isfinite(lag))
        return isinf(before->costs[to]) && !isinf(after->costs[from]) ? next - 1 : least;
    double share = lead > 0 ? lead / (lead + fmax(lag, 0)) : 0;
    return size_at(place_of(least) + share * (place_of(next) - place_of(least)), least, next - 1);
}

static void list_stretches(const division *self, line *out)
{
    const site *sites = self->sites;
    size_t end = self->count, axis = self->axis;
    for (size_t i = out->stretch_count; i-- > 0; end = self->best[end - 1].start) {
        cover last = self->best[end - 1];
        stretch *each = &out->stretches[i];
        *each = (stretch){last.impl, sites[end - 1].shape[axis]};
        if (end < self->count) {
            out->is_estimated |= each->up_to + 1 < sites[end].shape[axis];
            each->up_to = cross(&sites[end - 1], axis, each->impl, each[1].impl);
        }
        for (size_t at = last.start; at < end; at++)
            out->is_smoothed |= sites[at].choice != last.impl;
    }
}

bool line_divide(const survey *from, size_t axis, const site *sites, size_t count, line *out)
{
    division self = {axis, count, sites, from->impl_count, calloc(count, sizeof(cover))};
    if (!self.best)
        return false;
    *out = (line){.axis = axis};
    memcpy(out->shape, sites->shape, from->rank * sizeof *out->shape);
    for (size_t i = 0; i < count && sites[i].decision; i++) {
        ++*(sites[i].decision->source == KPICK_SOURCE_PREDICTED ? &out->predicted : &out->measured);
        out->time_ns += decision_time_ns(sites[i].decision);
    }
    /* Among a few shapes any clear win pays; among many, it takes 0.6% of the whole line. No loss
     * is over 1, so a price past that changes nothing. */
    double price = 0.00025 * fmin((double)count, 24);
    size_t stretches = cover_all(&self, price);
    while (stretches > LINE_MAX_STRETCHES && price < 1) {
        price *= 1.5;
        stretches = cover_all(&self, price);
    }
    out->stretch_count = stretches > LINE_MAX_STRETCHES ? 0 : stretches;
    list_stretches(&self, out);
    free(self.best);
    return true;
}
