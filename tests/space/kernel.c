#include "space/kernel.h"

#include <stdlib.h>

double kernel_cost_ns(const int64_t *point, const int64_t *shape)
{
    return KERNEL_BEST_NS * (1 + 0.3 * (double)llabs(point[0] - shape[0] % 16)) *
           (1 + 0.1 * (double)llabs(point[1] - 11)) * (1 + 0.05 * (double)llabs(point[2] - 2));
}

static bool allows(const int64_t *point, const int64_t *shape, void *user)
{
    const kernel *self = user;
    return !self->allows || self->allows(point, shape);
}

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    kernel *self = user;
    bool *was_built = &self->was_built[point[0]][point[1]][point[2]][point[3]];
    if (self->distinct == 0)
        memcpy(self->first_built, point, sizeof self->first_built);
    self->distinct += !*was_built;
    *was_built = true;
    self->prepares++;
    rig_work(self->world, self->build_ns);
    int code = self->on_prepare ? self->on_prepare(self, point) : 0;
    self->states += code == 0;
    self->most_states = self->states > self->most_states ? self->states : self->most_states;
    *state = (void *)point;
    return code;
}

static void release(void *state, void *user)
{
    assert_in_range(*(int64_t *)state, 0, 15);
    ((kernel *)user)->states--;
}

static int run(void *args, const kpick_launch *launch)
{
    kernel *self = launch->user;
    const int64_t *point = memcpy(self->last_run, launch->state, sizeof self->last_run);
    assert_true(allows(point, launch->shape, self));
    self->runs++;
    rig_work(self->world, kernel_cost_ns(point, launch->shape));
    if (args)
        *(float *)args = 1;
    return self->on_run ? self->on_run(self, point, args) : 0;
}

kpick_space_desc kernel_describe(kernel *self, rig *world, uint64_t max_points)
{
    const int64_t *values = self->values;
    *self = (kernel){
        world, 1e9,
        .parameters = {{"a", values, 16}, {"b", values, 16}, {"c", values, 8}, {"d", values, 2}}};
    for (int i = 0; i < 16; i++)
        self->values[i] = i;
    return (kpick_space_desc){sizeof(kpick_space_desc),
                              "k",
                              "1",
                              self->parameters,
                              4,
                              allows,
                              prepare,
                              release,
                              run,
                              self,
                              .max_points = max_points};
}

rig *kernel_open(kernel *self, rig_options options, uint64_t max_points)
{
    options.rank = 1;
    rig *world = rig_open(options);
    kpick_space_desc desc = kernel_describe(self, world, max_points);
    assert_ok(kpick_op_add_space(world->op, &desc));
    return world;
}

static int run_reference(void *args, const kpick_launch *launch)
{
    rig_work(launch->user, 5e6);
    *(float *)args = 1;
    return 0;
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){args, .columns = 1};
    return index == 0;
}

void kernel_add_check(rig *world)
{
    assert_ok(kpick_op_add(world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "reference",
                                                         .run = run_reference, .user = world}));
    assert_ok(kpick_op_set_check(
        world->op, &(kpick_check){sizeof(kpick_check), "reference", .output = describe}));
}

void kernel_forget_builds(kernel *self)
{
    self->prepares = self->distinct = 0;
    memset(self->was_built, 0, sizeof self->was_built);
}

void kernel_tune(const kernel *self, int64_t size)
{
    assert_ok(kpick_tune(self->world->op, &size, &(long){0}));
}

void kernel_call(const kernel *self, int64_t size, long calls)
{
    while (calls-- > 0)
        assert_ok(kpick_call(self->world->op, &size, &(long){0}));
}

double kernel_regret(const kernel *self, int64_t size)
{
    const int64_t *point = kpick_winning_point(self->world->op, &size);
    assert_non_null(point);
    return kernel_cost_ns(point, &size) / KERNEL_BEST_NS;
}
