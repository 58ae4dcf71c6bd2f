/* A search in which each point loads a kernel of its own. */
#include <stdlib.h>

#include <kpick/space.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/checks.h"
#include "cli/gpu_check/micro.h"

enum { SIDE = 8, POINTS = 40, BEST_A = 5, BEST_B = 2 };

typedef struct {
    spinner own; /* with this point's kernel */
    spin_work work;
} built_point;

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    const micro_kernels *kernels = user;
    built_point *made = point[0] == 0 ? NULL : malloc(sizeof *made);
    if (!made)
        return 1;
    made->own = kernels->spin;
    made->work = micro_work(
        kernels, (double)(2 + 2 * (llabs(point[0] - BEST_A) + llabs(point[1] - BEST_B))));
    made->work.on = &made->own;
    kpick_status status = gpu_kernel_load(made->own.device, &gpu_spin_source, &made->own.kernel);
    if (status == KPICK_OK)
        *state = made;
    else
        free(made);
    return (int)status;
}

static void release(void *state, void *user)
{
    (void)user;
    gpu_kernel_free(((built_point *)state)->own.kernel);
    free(state);
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    return spin_launch(&((const built_point *)launch->state)->work, launch->stream);
}

kpick_status check_space(kpick_device *device, kpick_context *context, finding_list *findings)
{
    static const int64_t values[SIDE] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const kpick_parameter parameters[] = {{"a", values, SIDE}, {"b", values, SIDE}};
    micro_kernels kernels;
    const kpick_space_desc space = {sizeof space,        "spin",     NULL,
                                    parameters,          2,          .prepare = prepare,
                                    .release = release,  .run = run, .user = &kernels,
                                    .max_points = POINTS};
    kpick_op *op = NULL;
    kpick_status status = micro_open(&kernels, device);
    isolated_step("searching");
    status = status ? status : spinner_make_op(&kernels.spin, context, "space", NULL, &op);
    status = status ? status : kpick_op_add_space(op, &space);
    status = status ? status : kpick_tune(op, NULL, NULL);
    const int64_t *best = status ? NULL : kpick_winning_point(op, NULL);
    if (status == KPICK_OK)
        finding_add(findings,
                    best && best[0] == BEST_A && best[1] == BEST_B ? RESULT_PASSED : RESULT_FAILED,
                    "40 points of 64", "found %s, where a=%d/b=%d is best",
                    best ? kpick_winner(op, NULL) : "nothing", BEST_A, BEST_B);
    kpick_op_destroy(op);
    spinner_close(&kernels.spin);
    return status;
}
