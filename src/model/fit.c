/* Fitting a model's settings to its points, by their likelihood. */
#include "model/state.h"

/* For each setting, sums over all pairs of points of how their covariance grows with it. */
typedef struct {
    double seen[MODEL_MAX_SETTINGS];     /* weighted by the costs as they are */
    double expected[MODEL_MAX_SETTINGS]; /* and as the settings expect them */
} evidence;

static void add_pair(const model *costs, size_t first, size_t second, evidence *sums)
{
    const point *a = &costs->points[first], *b = &costs->points[second];
    const double *settings = costs->settings;
    likeness how = likeness_of(costs, a, b);
    double own = a->impl == b->impl, times = first == second ? 1 : 2;
    double growth[MODEL_MAX_SETTINGS] = {
        [SHARED_LOCAL] = how.local,
        [SHARED_EXACT] = how.is_same,
        [OWN_LEVEL] = own,
        [OWN_SLOPE] = own * how.dot,
        [OWN_LOCAL] = own * how.local,
        [OWN_ALIGNED] = own * how.aligned,
        [OWN_EXACT] = own * how.is_same,
    };
    double fall = (settings[SHARED_LOCAL] + own * settings[OWN_LOCAL]) * how.local * how.local;
    for (size_t i = 0; i < costs->rank; i++)
        growth[FIRST_WEIGHT + i] = -fall * fabs((double)a->place[i] - (double)b->place[i]);

    double seen = times * costs->weights[first] * costs->weights[second];
    double expected = times * costs->inverse[first * costs->room + second];
    for (size_t i = 0; i < FIRST_WEIGHT + costs->rank; i++) {
        sums->seen[i] += seen * growth[i];
        sums->expected[i] += expected * growth[i];
    }
}

/* The impls that run most are the ones most alike, so the points understate how far impls differ.
 */
static double within_reason(size_t index, double setting)
{
    double usual = usual_settings[index < FIRST_WEIGHT ? index : FIRST_WEIGHT];
    bool tells_impls_apart = index == OWN_LEVEL || index == OWN_SLOPE || index == OWN_LOCAL;
    return fmin(fmax(setting, usual / (tells_impls_apart ? 1.5 : 100)),
                usual * (index == OWN_SLOPE ? 3 : 100));
}

void model_fit(model *costs)
{
    /* The usual settings count for as much as this many points. */
    const double habit = 2, longest_step = 1;
    if (costs->count == 0)
        return;
    evidence sums = {0};
    for (size_t first = 0; first < costs->count; first++)
        for (size_t second = 0; second <= first; second++)
            add_pair(costs, first, second, &sums);
    for (size_t i = 0; i < FIRST_WEIGHT + costs->rank; i++) {
        double now = costs->settings[i];
        double strayed = log(now / usual_settings[i < FIRST_WEIGHT ? i : FIRST_WEIGHT]);
        double seen = now * sums.seen[i], expected = now * sums.expected[i];
        double step =
            (seen - expected - habit * strayed) / (fmax(fabs(seen), fabs(expected)) + habit);
        costs->settings[i] =
            within_reason(i, now * exp(fmin(fmax(step, -longest_step), longest_step)));
    }
    costs->effort += (double)(costs->count * costs->count * (8 + 2 * costs->rank));
    model_refactor(costs);
}

size_t model_get_settings(const model *costs, double *settings)
{
    memcpy(settings, costs->settings, (FIRST_WEIGHT + costs->rank) * sizeof *settings);
    return FIRST_WEIGHT + costs->rank;
}

void model_set_settings(model *costs, const double *settings, size_t count)
{
    for (size_t i = 0; count == FIRST_WEIGHT + costs->rank && i < count; i++)
        costs->settings[i] = within_reason(i, settings[i]);
}
