/* A trace is a record of how fast one thread got work done beside some load. Played back under a
 * fake clock it gives real contention, repeatably. docs/formats.md describes the file.
 *
 * An impl that costs c uses up c of work_ns, row after row. On entering a row, wall_ns - cpu_ns
 * passes at once and counts as a stall. Reading the clocks uses work too, so stalls also fall
 * between readings. */
#ifndef KPICK_SIMULATE_TRACE_H
#define KPICK_SIMULATE_TRACE_H

#include <kpick/kpick.h>

typedef struct {
    double wall_ns;
    double cpu_ns;  /* the part of wall_ns on the CPU */
    double work_ns; /* work done, counted at the undisturbed speed */
} trace_row;

typedef struct {
    trace_row *rows;
    double *work_before_ns; /* for each row, and then the total, which is positive */
    size_t count;
} trace;

/* Copies the rows. Refuses those that hold no work at all. Free `out` whatever the status. */
kpick_status trace_create(const trace_row *rows, size_t count, trace *out);

void trace_free(trace *recorded);

typedef struct {
    const trace *recorded;
    size_t row;
    double work_left_ns; /* in that row */
    double now_ns;
    double stalled_ns;
} trace_player;

/* Starts `share` (from 0 up to 1) of the way through the trace's work. */
trace_player trace_play(const trace *recorded, double share);

/* Lets the time pass that this much work took, wrapping at the end. */
void trace_work(trace_player *player, double work_ns);

/* For a context's options, with a player as clock_user. Each reading is itself work, so stalls can
 * fall between readings. */
uint64_t trace_now_ns(void *player);
uint64_t trace_stalled_ns(void *player);

#endif
