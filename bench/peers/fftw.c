#include <fftw3.h>

#include "peers/calls.h"

static fftw_complex point;
static fftw_plan smallest;

const char *smallest_fft_create(void)
{
    smallest = fftw_plan_dft_1d(1, &point, &point, FFTW_FORWARD, FFTW_MEASURE);
    return fftw_version;
}

void smallest_fft_run(int calls)
{
    fftw_plan plan = smallest;
    for (int i = 0; i < calls; i++)
        fftw_execute(plan);
}

void smallest_fft_destroy(void)
{
    fftw_destroy_plan(smallest);
    fftw_cleanup();
}
