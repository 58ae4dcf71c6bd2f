#include "cli/record/recorder.h"

#include "cli/load/load.h"

/* The clock is read after each step of the loop. Calm steps share a row; a slow one is a stall. */
enum {
    STEP_NS = 2000,
    STALL_STEPS = 3,
    CALM_ROW_NS = 500000,
    STEPS_TO_SHOW_SPEED = 16,
    MAX_ROWS = TRACE_MAX_LINES - 1,
};

typedef struct {
    uint64_t step_iterations;
    double step_ns;  /* undisturbed, with its reading of the clock: the best seen so far */
    trace_row *rows; /* work_ns counts steps until the end, when step_ns is known */
    size_t count;
} recording;

static uint64_t thread_cpu_ns(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static uint64_t take_step(const recording *taken)
{
    loop_run(taken->step_iterations);
    return monotonic_ns();
}

static void calibrate(recording *taken)
{
    taken->step_iterations = (uint64_t)ceil(STEP_NS / loop_iteration_ns());
    taken->step_ns = HUGE_VAL;
    for (int tries = 0; tries < 100; tries++) {
        uint64_t start_ns = monotonic_ns(), end_ns = start_ns;
        for (int step = 0; step < STEPS_TO_SHOW_SPEED; step++)
            end_ns = take_step(taken);
        taken->step_ns = fmin(taken->step_ns, (double)(end_ns - start_ns) / STEPS_TO_SHOW_SPEED);
    }
}

static void add_calm_row(recording *taken, double wall_ns, unsigned steps)
{
    if (steps > 0)
        taken->rows[taken->count++] = (trace_row){wall_ns, wall_ns, steps};
    if (steps >= STEPS_TO_SHOW_SPEED)
        taken->step_ns = fmin(taken->step_ns, wall_ns / steps);
}

/* Reading the CPU time is a system call, so it is done once for a calm row and the stall that ends
 * it. A calm row has no room for a context switch, so the time off the CPU is the stall's. */
static void take_rows(recording *taken, uint64_t duration_ns)
{
    uint64_t cpu_start_ns = thread_cpu_ns(), start_ns = monotonic_ns();
    const uint64_t end_ns = start_ns + duration_ns;
    while (start_ns < end_ns && taken->count + 2 <= MAX_ROWS && !interruption()) {
        const uint64_t shortest_stall_ns = (uint64_t)(STALL_STEPS * taken->step_ns);
        uint64_t calm_end_ns = start_ns, now_ns = start_ns;
        unsigned steps = 0;
        while (calm_end_ns - start_ns < CALM_ROW_NS) {
            now_ns = take_step(taken);
            if (now_ns - calm_end_ns > shortest_stall_ns)
                break;
            calm_end_ns = now_ns;
            steps++;
        }
        uint64_t cpu_end_ns = thread_cpu_ns();
        double calm_ns = (double)(calm_end_ns - start_ns),
               stall_ns = (double)(now_ns - calm_end_ns);
        add_calm_row(taken, calm_ns, steps);
        if (stall_ns > 0) {
            double cpu_ns = fmax((double)(cpu_end_ns - cpu_start_ns) - calm_ns, taken->step_ns);
            taken->rows[taken->count++] = (trace_row){stall_ns, floor(fmin(cpu_ns, stall_ns)), 1};
        }
        start_ns = now_ns;
        cpu_start_ns = cpu_end_ns;
    }
}

void record_trace(uint64_t duration_ns, trace *out)
{
    recording taken = {.rows = allocate(MAX_ROWS, sizeof *taken.rows)};
    /* Page faults of our own would show as stalls. */
    uint64_t likely_rows = 3 * duration_ns / CALM_ROW_NS;
    explicit_bzero(taken.rows,
                   (likely_rows < MAX_ROWS ? likely_rows : MAX_ROWS) * sizeof *taken.rows);

    calibrate(&taken);
    take_rows(&taken, duration_ns);
    for (trace_row *row = taken.rows; row < taken.rows + taken.count; row++)
        row->work_ns = fmin(floor(row->work_ns * taken.step_ns), row->cpu_ns);
    must(trace_create(taken.rows, taken.count, out));
    free(taken.rows);
}
