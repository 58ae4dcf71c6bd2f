#include "model/outlook.h"

/* Stalls and cliffs add to some impls' times, so the least error is the shape's own. */
static void update_shift(outlook *shape)
{
    float least = HUGE_VALF;
    for (const prospect *each = shape->prospects; each < shape->prospects + shape->count; each++)
        if (each->runs && each->least - each->guess.cost < least)
            least = each->least - each->guess.cost;
    shape->shift = least < HUGE_VALF ? least : 0;
}

void outlook_predict(outlook *shape, const learner *self)
{
    if (!self->costs)
        return;
    model_predict(self->costs, shape->shape, &shape->prospects->guess, shape->count,
                  sizeof(prospect));
    shape->is_predicted = true;
    shape->is_studied = false;
    shape->lessons = self->lessons;
    update_shift(shape);
}

void outlook_study(outlook *shape, learner *self)
{
    if (!self->costs || (shape->is_studied && shape->lessons == self->lessons) ||
        !learner_can_afford(self, 0))
        return;
    outlook_predict(shape, self);
    const prospect *server = &shape->prospects[outlook_server(shape)];
    shape->doubt =
        model_weigh_doubts(self->costs, shape->shape, server->guess.impl, server->runs > 0,
                           &shape->prospects->guess, shape->count, sizeof(prospect));
    shape->is_studied = true;
}

void outlook_add_run(outlook *shape, uint32_t index, double cost_ns)
{
    prospect *which = &shape->prospects[index];
    float cost = logf((float)cost_ns);
    which->least = which->runs && which->least < cost ? which->least : cost;
    if (which->runs < UINT8_MAX)
        which->runs++;
    which->declines = 0;
    update_shift(shape);
}

uint32_t outlook_server(const outlook *shape)
{
    uint32_t best = shape->fallback;
    float best_cost = HUGE_VALF;
    for (uint32_t i = 0; i < shape->count; i++) {
        const prospect *each = &shape->prospects[i];
        if (each->is_barred || !(each->runs || shape->is_predicted))
            continue;
        /* Once one has run here, another must earn its place by a trial. */
        float tier = each->declines > 1 ? 200.0F : each->runs ? 0.0F : 100.0F;
        float cost = tier + outlook_cost(shape, each) + (each->runs ? 0 : each->guess.risk / 10);
        if (cost < best_cost) {
            best = i;
            best_cost = cost;
        }
    }
    return best;
}

double outlook_cost_ns(const outlook *shape, uint32_t index)
{
    const prospect *which = &shape->prospects[index];
    return which->runs || shape->is_predicted ? (double)expf(fminf(outlook_cost(shape, which), 44))
                                              : 0;
}

bool outlook_may_win(const outlook *shape, const learner *self, uint32_t index)
{
    const prospect *which = &shape->prospects[index];
    const prospect *server = &shape->prospects[outlook_server(shape)];
    return !shape->is_studied || !server->runs || which->declines ||
           (double)(outlook_cost(shape, which) - server->least) < noise_margin(&self->noise);
}

bool outlook_is_done_with(const outlook *shape, const learner *self, uint32_t index)
{
    return shape->prospects[index].runs &&
           (!shape->is_studied || !outlook_may_win(shape, self, index));
}

bool outlook_matters(const outlook *shape, const learner *self)
{
    enum { FEWEST_CALLS = 16, MOST_CALLS = 256 };
    return shape->calls >= MOST_CALLS ||
           (shape->calls >= FEWEST_CALLS &&
            shape->calls * shape->spent_ns >= 4 * self->account.work_ns);
}
