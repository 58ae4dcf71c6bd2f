#include "simulate/trace.h"

#include <stdlib.h>

#include "support/error.h"

static const double CLOCK_READ_NS = 25;
static const double COUNTER_READ_NS = 600;

kpick_status trace_create(const trace_row *rows, size_t count, trace *out)
{
    *out = (trace){
        .rows = calloc(count + 1, sizeof *out->rows),
        .work_before_ns = calloc(count + 1, sizeof *out->work_before_ns),
        .count = count,
    };
    if (!out->rows || !out->work_before_ns)
        return error_no_memory("reading a trace");
    for (size_t i = 0; i < count; i++) {
        out->rows[i] = rows[i];
        out->work_before_ns[i + 1] = out->work_before_ns[i] + rows[i].work_ns;
    }
    return out->work_before_ns[count] > 0
               ? KPICK_OK
               : error_set(KPICK_ERROR_INVALID, "the trace holds no work");
}

void trace_free(trace *recorded)
{
    free(recorded->rows);
    free(recorded->work_before_ns);
    *recorded = (trace){0};
}

trace_player trace_play(const trace *recorded, double share)
{
    double start_ns = share * recorded->work_before_ns[recorded->count];
    size_t low = 0, high = recorded->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (recorded->work_before_ns[middle + 1] <= start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return (trace_player){
        .recorded = recorded,
        .row = low,
        .work_left_ns = recorded->work_before_ns[low + 1] - start_ns,
    };
}

void trace_work(trace_player *player, double work_ns)
{
    const trace *recorded = player->recorded;
    for (;;) {
        const trace_row *row = &recorded->rows[player->row];
        double done_ns = work_ns < player->work_left_ns ? work_ns : player->work_left_ns;
        player->now_ns += row->work_ns > 0 ? done_ns * row->cpu_ns / row->work_ns : row->cpu_ns;
        player->work_left_ns -= done_ns;
        work_ns -= done_ns;
        if (work_ns <= 0)
            return;

        player->row = player->row + 1 < recorded->count ? player->row + 1 : 0;
        row = &recorded->rows[player->row];
        player->work_left_ns = row->work_ns;
        if (row->wall_ns > row->cpu_ns) {
            player->now_ns += row->wall_ns - row->cpu_ns;
            player->stalled_ns += row->wall_ns - row->cpu_ns;
        }
    }
}

uint64_t trace_now_ns(void *player)
{
    trace_work(player, CLOCK_READ_NS);
    return (uint64_t)((trace_player *)player)->now_ns;
}

uint64_t trace_stalled_ns(void *player)
{
    trace_work(player, COUNTER_READ_NS);
    return (uint64_t)((trace_player *)player)->stalled_ns;
}
