/* A search in which each point loads a kernel of its own. */
#include <kpick/space.h>

#include "cli/gpu_check/checks.h"

enum { SIDE = 8, POINTS = 40, BEST_A = 5, BEST_B = 2 };

static void release(void *state, void *user)
{
    (void)user;
    gpu_kernel_free(((spin_work *)state)->kernel);
    free(state);
}

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape, (void)user;
    spin_work work =
        spin_of_units((double)(2 + 2 * (llabs(point[0] - BEST_A) + llabs(point[1] - BEST_B))));
    if (point[0] == 0 || gpu_kernel_load(bench.device, &gpu_spin_source, &work.kernel) != KPICK_OK)
        return 1;
    *state = memcpy(allocate(1, sizeof work), &work, sizeof work);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    return spin_launch(launch->state, launch->stream);
}

void check_space(void)
{
    static const int64_t values[SIDE] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const kpick_parameter parameters[] = {{"a", values, SIDE}, {"b", values, SIDE}};
    bench_calibrate();
    worker_step("searching");
    kpick_op *op = spinner_make_op(bench.context, "space", (kpick_policy){0});
    must(kpick_op_add_space(op,
                            &(kpick_space_desc){sizeof(kpick_space_desc), "spin", NULL, parameters,
                                                2, .prepare = prepare, .release = release,
                                                .run = run, .max_points = POINTS}));
    must(kpick_tune(op, NULL, NULL));
    const int64_t *best = kpick_winning_point(op, NULL);
    add_finding(PASSED_IF(best && best[0] == BEST_A && best[1] == BEST_B), "40 points of 64", NULL,
                "found %s, where a=%d/b=%d is best", best ? kpick_winner(op, NULL) : "nothing",
                BEST_A, BEST_B);
}
