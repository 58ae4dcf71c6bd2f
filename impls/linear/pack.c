/* W, in panels. */
#include "linear/linear.h"

enum { BAND_ROWS = 32, PANELS_IN_PART = 8 };

typedef struct {
    const linear_problem *problem;
    linear_team *team;
    size_t threads;
    char *panels;
} packing_job;

/* Rows `first` up to `end` of one panel. The caller fixes `size`, so that each copy is one move. */
static inline __attribute__((always_inline)) void pack_band(const linear_problem *problem,
                                                            size_t size, size_t panel, size_t first,
                                                            size_t end, char *to)
{
    size_t left = panel * PANEL_COLUMNS, ldw = problem->ldw, row_bytes = PANEL_COLUMNS * size;
    size_t columns = problem->n - left < PANEL_COLUMNS ? problem->n - left : PANEL_COLUMNS;
    const char *w = problem->w;
    if (columns < PANEL_COLUMNS)
        memset(to + first * row_bytes, 0, (end - first) * row_bytes);
    for (size_t j = 0; problem->transposed && j < columns; j++)
        for (size_t p = first; p < end; p++)
            memcpy(to + p * row_bytes + j * size, w + ((left + j) * ldw + p) * size, size);
    for (size_t p = first; !problem->transposed && p < end; p++)
        memcpy(to + p * row_bytes, w + (p * ldw + left) * size, columns * size);
}

static void pack_part(size_t part, const void *user)
{
    const packing_job *job = user;
    const linear_problem *problem = job->problem;
    size_t last = (part + 1) * PANELS_IN_PART, k = problem->k;
    for (size_t p = 0; p < k; p += BAND_ROWS) {
        size_t end = p + BAND_ROWS < k ? p + BAND_ROWS : k;
        for (size_t i = part * PANELS_IN_PART; i < last && i < panel_count(problem); i++) {
            char *to = job->panels + i * panel_bytes(problem);
            if (problem->dtype == KPICK_F32)
                pack_band(problem, 4, i, p, end, to);
            else
                pack_band(problem, 2, i, p, end, to);
        }
    }
}

static void pack(const void *data, void *packed, void *user)
{
    (void)data;
    packing_job *job = user;
    job->panels = packed;
    size_t parts = (panel_count(job->problem) + PANELS_IN_PART - 1) / PANELS_IN_PART;
    if (job->team)
        job->team(job->threads, parts, pack_part, job);
    for (size_t part = 0; !job->team && part < parts; part++)
        pack_part(part, job);
}

const char *linear_hold_panels(const linear_problem *problem, linear_team *team, size_t threads)
{
    const int64_t key[] = {(intptr_t)problem->w,
                           (int64_t)problem->n,
                           (int64_t)problem->k,
                           (int64_t)problem->ldw,
                           (int64_t)dtype_bytes(problem->dtype),
                           problem->transposed};
    kpick_packing packing = {
        .struct_size = sizeof packing,
        .pack = pack,
        .key = key,
        .key_count = sizeof key / sizeof *key,
        .user = &(packing_job){problem, team, threads, NULL},
    };
    return __builtin_mul_overflow(panel_count(problem), panel_bytes(problem), &packing.bytes)
               ? NULL
               : kpick_constant_hold(problem->constant, &packing);
}
