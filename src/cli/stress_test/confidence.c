#include "cli/stress_test/stress.h"

/* For a rate of at least events / tries, where terms shrink from the first one summed. */
static double chance_of_at_most(uint64_t events, uint64_t tries, double rate)
{
    double k = (double)events, n = (double)tries;
    double term = exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(rate) +
                      (n - k) * log1p(-rate));
    double sum = term;
    for (uint64_t i = events; i > 0 && term > sum * 1e-17; i--) {
        term *= (double)i / (double)(tries - i + 1) * (1 - rate) / rate;
        sum += term;
    }
    return sum;
}

double rate_upper_bound_95(uint64_t events, uint64_t tries)
{
    if (events >= tries)
        return 1;
    double low = (double)events / (double)tries, high = 1;
    for (int halvings = 0; halvings < 70; halvings++) {
        double middle = (low + high) / 2;
        if (chance_of_at_most(events, tries, middle) > 0.05)
            low = middle;
        else
            high = middle;
    }
    return high;
}
