/* Gives each thread whole panels, and cuts the rows too where there are more threads than those. */
#include "threaded/threaded.h"

#include "linear/linear.h"
#include "threaded/team.h"

typedef struct {
    const threaded_impl *impl;
    linear_problem whole;
    size_t down, across; /* parts */
} grid;

static void multiply_part(size_t index, const void *job)
{
    const grid *cut = job;
    linear_problem part = cut->whole;
    size_t row = index / cut->across, column = index % cut->across;
    size_t top = part_start(part.m, 1, cut->down, row);
    size_t left = part_start(part.n, PANEL_COLUMNS, cut->across, column);
    part.m = part_start(part.m, 1, cut->down, row + 1) - top;
    part.n = part_start(part.n, PANEL_COLUMNS, cut->across, column + 1) - left;
    part.x += top * part.ldx;
    part.y += top * part.ldy + left;
    part.bias = part.bias ? part.bias + left : NULL;
    part.w += (part.transposed ? left * part.ldw : left) * dtype_bytes(part.dtype);
    part.panels = part.panels ? part.panels + left / PANEL_COLUMNS * panel_bytes(&part) : NULL;
    cut->impl->single->run(NULL, &(kpick_launch){sizeof(kpick_launch), .state = &part});
}

static int multiply(const linear_problem *problem, void *user)
{
    const threaded_impl *impl = user;
    size_t threads = impl->threads, panels = panel_count(problem);
    grid cut = {impl, *problem, .across = threads < panels ? threads : panels};
    cut.down = threads / cut.across < problem->m ? threads / cut.across : problem->m;
    if (impl->single != impl->reference &&
        !(cut.whole.panels = linear_hold_panels(problem, team_run, threads)))
        return KPICK_DECLINE;
    team_run(threads, cut.down * cut.across, multiply_part, &cut);
    kpick_constant_release(problem->constant, cut.whole.panels);
    return 0;
}

int linear_threaded_run(void *args, const kpick_launch *launch)
{
    return linear_run(args, launch, multiply);
}
