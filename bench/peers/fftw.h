/* What FFTW is timed on. Each function is NULL if it is not installed. */
#ifndef KPICK_BENCH_PEERS_FFTW_H
#define KPICK_BENCH_PEERS_FFTW_H

/* A transform of one point in place, which has nothing to do. */
__attribute__((weak)) const char *smallest_fft_create(void); /* returns FFTW's version */
__attribute__((weak)) void smallest_fft_run(int calls);
__attribute__((weak)) void smallest_fft_destroy(void);

/* Plans 20 sizes with FFTW_MEASURE, and then again from the wisdom that this leaves. */
__attribute__((weak)) void fft_planner_time(double *measured_ms, double *wise_ms);

#endif
