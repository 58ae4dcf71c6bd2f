/* A plugin with the op "fill", the cases {1} to {4}, and a space of 24 points. Those with a of 0 do
 * not build, 1 crash, 2 are wrong, and the one with a of 3 and b of 0 hangs if $KPICK_TEST_FAULT is
 * set. The rest sleep, and those with a of 5 least. Each build is noted in the file "builds". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <kpick/space.h>
#include <kpick/suite.h>

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)user;
    FILE *builds = fopen("builds", "ae");
    if (builds) {
        fprintf(builds, "%d %d %d\n", (int)shape[0], (int)point[0], (int)point[1]);
        fclose(builds);
    }
    *state = (void *)point;
    return point[0] == 0;
}

static int run_point(void *args, const kpick_launch *launch)
{
    const int64_t *point = launch->state;
    if (point[0] == 1) {
        signal(SIGSEGV, SIG_DFL);
        raise(point[1] ? SIGSEGV : SIGKILL);
    }
    while (point[0] == 3 && point[1] == 0 && getenv("KPICK_TEST_FAULT"))
        pause();
    if (point[0] != 5 && point[0] != 2)
        usleep(3000);
    *(float *)args = point[0] == 2 || getenv("KPICK_TEST_ALL_WRONG") ? -1 : 1;
    return 0;
}

static int run_reference(void *args, const kpick_launch *launch)
{
    (void)launch;
    usleep(3000);
    *(float *)args = 1;
    return 0;
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){args, .columns = 1};
    return index == 0;
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    static float result;
    (void)shape, (void)user;
    *args = &result;
    return 0;
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    (void)device;
    static const int64_t values[] = {0, 1, 2, 3, 4, 5};
    const kpick_parameter parameters[] = {{"a", values, 6}, {"<b>", values, 4}};
    kpick_op *op;
    kpick_status status =
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "fill", .rank = 1}, &op);
    kpick_impl_desc reference = {sizeof reference, "reference", .run = run_reference};
    kpick_space_desc space = {sizeof space,    "s", NULL, parameters, 2, .prepare = prepare,
                              .run = run_point};
    kpick_check check = {sizeof check, "reference", .output = describe};
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args};
    status = status ? status : kpick_op_add(op, &reference);
    status = status ? status : kpick_op_add_space(op, &space);
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    for (int64_t size = 1; size <= 4 && status == KPICK_OK; size++)
        status = kpick_suite_add_case(suite, &(kpick_case){sizeof(kpick_case), op, .shape = &size});
    return status;
}
