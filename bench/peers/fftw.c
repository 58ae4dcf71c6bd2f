#include <fftw3.h>
#include <stdlib.h>

#include "peers/fftw.h"
#include "support/monotonic.h"
#include "support/targets.h"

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

/* As many sizes as the startup example has shapes: 2^n and 3 * 2^n, up to the largest. */
static double planner_ms(const char *wisdom)
{
    enum { SIZES = 20, LARGEST = 8192 };
    static _Alignas(64) fftw_complex in[LARGEST], out[LARGEST];
    fftw_cleanup();
    uint64_t start_ns = monotonic_ns();
    require_that(!wisdom || fftw_import_wisdom_from_string(wisdom), "FFTW",
                 "refused its own wisdom");
    for (int i = 0; i < SIZES; i++) {
        int size = (i % 2 ? LARGEST / 4 * 3 : LARGEST) >> i / 2;
        fftw_destroy_plan(fftw_plan_dft_1d(size, in, out, FFTW_FORWARD, FFTW_MEASURE));
    }
    return (double)(monotonic_ns() - start_ns) / 1e6;
}

void fft_planner_time(double *measured_ms, double *wise_ms)
{
    *measured_ms = planner_ms(NULL);
    char *wisdom = fftw_export_wisdom_to_string();
    *wise_ms = planner_ms(wisdom);
    free(wisdom);
}
